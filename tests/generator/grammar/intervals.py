"""Integer expressions whose bounds are known, so that they can index memory with no test to hide their shape."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from .kinds import INT, LONG, UINT, ULONG, Type


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient, "%": lambda a, b: a - quotient(a, b) * b,
    "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "min": min, "max": max,
}  # fmt: skip


@dataclass(slots=True)
class Index:
    text: str
    type: Type  # int or wider
    low: int
    high: int
    sample: int  # about what one work-item has, from which to choose bounds that cut through the range
    is_uniform: bool = False  # within a group

    def __str__(self) -> str:
        return self.text

    def wrapped(self, type: Type) -> "Index":
        """Its value in another type, with the same text."""
        if type is self.type and type.low <= self.low <= self.sample <= self.high <= type.high:
            return self
        low, high = type.wrap(self.low), type.wrap(self.high)
        if high - low != self.high - self.low:
            low, high = type.low, type.high
        return Index(self.text, type if type.bits >= 32 else INT, low, high, type.wrap(self.sample), self.is_uniform)

    def cast(self, type: Type) -> "Index":
        if type == self.type:
            return self
        return self.wrapped(type).named(f"({type}){self}" if type.bits >= 32 else f"(int)({type}){self}")

    def named(self, text: str) -> "Index":
        return Index(text, self.type, self.low, self.high, self.sample, self.is_uniform)

    def known(self, low: int, high: int) -> "Index":
        """Where a test or an argument shows it to lie in these bounds."""
        return replace(self, low=low, high=high, sample=min(max(self.sample, low), high))

    def apply(self, symbol: str, other: "Index | int") -> "Index":
        """A divisor must not be zero, nor a shift count out of range. What would overflow is made unsigned."""
        other = literal(other) if isinstance(other, int) else other
        type = self.type if symbol in ("<<", ">>") else common_type(self, other)
        a, b = self.wrapped(type), other.wrapped(type)
        low, high = bounds(symbol, a, b)
        overflows = low < type.low or high > type.high or (symbol == "<<" and a.low < 0)
        if type.is_signed and (overflows or (symbol == "%" and a.low == type.low and b.low < 0)):
            return self.cast(type.unsigned).apply(symbol, other)
        text = f"{symbol}({self.cast(type)}, {other.cast(type)})" if symbol.isalpha() else f"({self} {symbol} {other})"
        sample = OPERATORS[symbol](a.sample, b.sample)
        return Index(text, type, low, high, sample, a.is_uniform and b.is_uniform).wrapped(type)

    def __add__(self, other: "Index | int") -> "Index":
        return self if other == 0 else self.apply("+", other)

    def __sub__(self, other: "Index | int") -> "Index":
        return self if other == 0 else self.apply("-", other)

    def __mul__(self, other: "Index | int") -> "Index":
        return self if other == 1 else self.apply("*", other)

    def __mod__(self, other: "Index | int") -> "Index":
        return self.apply("%", other)

    def __floordiv__(self, other: "Index | int") -> "Index":
        return self.apply("/", other)

    def unsigned(self) -> "Index":
        return self if self.low >= 0 else self.cast(self.type.unsigned)


@lru_cache(4096)
def literal(number: int) -> Index:
    type = next(type for type in (INT, UINT, LONG, ULONG) if type.low <= number <= type.high)
    suffix = {INT: "", UINT: "u", LONG: "L", ULONG: "UL"}[type]
    text = f"({number + 1}{suffix} - 1)" if number == type.low < 0 else f"({number}{suffix})" if number < 0 else None
    return Index(text or f"{number}{suffix}", type, number, number, number, True)


def promoted(text: str, type: Type, low: int, high: int, sample: int, is_uniform: bool = False) -> Index:
    """Of an expression of any integer type."""
    text, type = (text, type) if type.bits >= 32 else (f"(int){text}", INT)
    return Index(text, type, low, high, sample, is_uniform)


def common_type(a: Index, b: Index) -> Type:
    return max(a.type, b.type, key=lambda type: (type.bits, not type.is_signed))


def bounds(symbol: str, a: Index, b: Index) -> tuple[int, int]:
    if symbol == "%":
        most = max(-b.low, b.high) - 1
        return max(min(a.low, 0), -most), min(max(a.high, 0), most)
    if symbol == "&" and max(a.low, b.low) >= 0:
        return 0, min(side.high for side in (a, b) if side.low >= 0)
    if symbol in "&|^":
        span = 1 << max(a.high, b.high, ~a.low, ~b.low).bit_length()
        least = max(a.low, b.low) if symbol == "|" else 0
        return (least, min(span - 1, a.high + b.high)) if min(a.low, b.low) >= 0 else (-span, span - 1)
    corners = [OPERATORS[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(corners), max(corners)


def choice(condition: str, a: Index, b: Index) -> Index:
    type = common_type(a, b)
    a, b = a.wrapped(type), b.wrapped(type)
    return Index(f"({condition} ? {a} : {b})", type, min(a.low, b.low), max(a.high, b.high), a.sample)
