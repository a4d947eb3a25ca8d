"""The types of OpenCL C."""

import struct
from dataclasses import dataclass
from functools import cached_property

SIZES = {"char": 1, "short": 2, "int": 4, "long": 8, "half": 2, "float": 4, "double": 8}
UNSIGNED = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}
WIDTHS = (2, 3, 4, 8, 16)


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


@dataclass(frozen=True)
class Type:
    """A scalar or a vector."""

    base: str
    width: int = 1

    def __str__(self) -> str:
        return self.base if self.width == 1 else f"{self.base}{self.width}"

    @property
    def is_vector(self) -> bool:
        return self.width > 1

    @property
    def is_real(self) -> bool:
        return self.base in ("half", "float", "double")

    @property
    def is_signed(self) -> bool:
        return self.base[0] != "u"

    @cached_property
    def bits(self) -> int:
        """Of one component."""
        return 8 * SIZES[self.base.removeprefix("u")]

    @property
    def size(self) -> int:
        return self.bits // 8 * (4 if self.width == 3 else self.width)

    alignment = size

    @cached_property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @cached_property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    @property
    def scalar(self) -> "Type":
        return Type(self.base)

    @property
    def unsigned(self) -> "Type":
        return Type(UNSIGNED[self.bits // 8], self.width)

    @property
    def signed(self) -> "Type":
        return Type(self.unsigned.base[1:], self.width)

    def wide(self, width: int) -> "Type":
        return Type(self.base, width)

    def wrap(self, number: int) -> int:
        return (number - self.low) % (1 << self.bits) + self.low

    def encode(self, number: float) -> bytes:
        """As one component."""
        if self.is_real:
            return struct.pack({16: "<e", 32: "<f", 64: "<d"}[self.bits], number)
        return self.unsigned.wrap(number).to_bytes(self.bits // 8, "little")


CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG = INTEGERS = tuple(
    Type(sign + base) for base in ("char", "short", "int", "long") for sign in ("", "u")
)
HALF, FLOAT, DOUBLE = REALS = Type("half"), Type("float"), Type("double")
WORDS = (INT, UINT, LONG, ULONG)


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    count: int  # 0 unless it is an array

    @property
    def size(self) -> int:
        return self.type.size * max(self.count, 1)


@dataclass(frozen=True)
class Record:
    """A struct, or a union whose first field is its largest."""

    name: str
    fields: tuple[Field, ...]
    is_packed: bool = False
    is_union: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def alignment(self) -> int:
        return 1 if self.is_packed else max(field.type.size for field in self.fields)

    @property
    def stored(self) -> tuple[Field, ...]:
        """The fields that together hold its value."""
        return self.fields[:1] if self.is_union else self.fields

    @property
    def offsets(self) -> list[int]:
        offsets, end = [], 0
        for field in self.stored:
            offsets.append(round_up(end, 1 if self.is_packed else field.type.size))
            end = offsets[-1] + field.size
        return offsets

    @property
    def size(self) -> int:
        return round_up(self.offsets[-1] + self.stored[-1].size, self.alignment)

    def definition(self) -> str:
        fields = " ".join(f"{f.type} {f.name}{f'[{f.count}]' * bool(f.count)};" for f in self.fields)
        keyword = ("union" if self.is_union else "struct") + " __attribute__((packed))" * self.is_packed
        return f"typedef {keyword} {{ {fields} }} {self.name};"


def leaves(element: Type | Record) -> list[tuple[str, Type]]:
    """What follows an element's name to reach each of its values, in the order of memory."""
    if isinstance(element, Type):
        return [("", element)]
    return [
        (f".{field.name}" + f"[{i}]" * bool(field.count), field.type)
        for field in element.stored
        for i in range(max(field.count, 1))
    ]
