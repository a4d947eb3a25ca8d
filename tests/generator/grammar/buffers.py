"""Arguments in global memory, each just large enough for what the kernel does with it."""

from dataclasses import dataclass

from .draft import Place, feature
from .ids import uniform
from .intervals import Index, literal
from .kinds import LONG, UCHAR, Record, Type
from .program import Memory

POINTERS = feature("svm-and-sub-buffers", 0.1)
FAR = feature("far-offsets", 0.03)
STREAMING = feature("streaming", 0.001)
BY_ADDRESS = ("svm", "usm", "system")


@dataclass(frozen=True)
class Buffer:
    name: str
    element: Type | Record
    qualifiers: str
    memories: tuple[Memory, ...]  # all that it is in some launch
    skipped: Index | None = None  # the bytes before those that the kernel uses

    def pointer(self, element: Type | Record, end: int) -> str:
        """To elements of any type, up to `end`."""
        for memory in self.memories:
            memory.need(end * element.size, element.alignment)
        return self.name if element == self.element else f"(({self.qualifiers} {element} *){self.name})"

    def subscript(self, i: Index, element: Type | Record) -> Index:
        if not self.skipped:
            return i
        return i + (self.skipped.cast(LONG) // element.size).cast(literal(self.skipped.high + (1 << 24)).type)

    def at(self, i: Index, element: Type | Record | None = None) -> str:
        element = element or self.element
        assert i.low >= 0
        return f"{self.pointer(element, i.high + 1)}[{self.subscript(i, element)}]"

    def address(self, i: Index, count: int, element: Type | None = None) -> str:
        """Of so many elements."""
        element = element or self.element
        assert i.low >= 0
        return f"({self.pointer(element, i.high + count)} + {self.subscript(i, element)})"


def new_memory(p: Place, element: Type | Record, **settings: object) -> tuple[str, Memory]:
    name = p.draft.name("memory")
    has_pointers = p.draft.uses(POINTERS) or (STREAMING in p.draft.enabled and p.chance(0.5))
    kind = p.pick("buffer", "sub-buffer", "svm", "usm", "system") if has_pointers else "buffer"
    memory = Memory(element if isinstance(element, Type) else UCHAR, {"kind": kind, "salt": p.draft.names, **settings})
    memory.alignment = element.alignment
    p.draft.memories[name] = memory
    return name, memory


def new_buffer(p: Place, stem: str, element: Type | Record, qualifiers: str = "global", **settings: object) -> Buffer:
    name, memory = new_memory(p, element, **settings)
    skipped = None
    if (
        isinstance(element, Type)
        and FAR not in p.draft.used
        and "constant" not in qualifiers
        and p.draft.uses(FAR, 0.4)
    ):
        lead = memory.settings["lead"] = p.pick(300 << 20, 1300 << 20, (1 << 31) - 1024, (1 << 32) - 1024, 9 << 30)
        # The limit on a buffer's size depends on the machine.
        memory.settings["kind"] = "buffer" if lead < 1 << 31 else "system"
        skipped = uniform(p, lead)
    return Buffer(
        p.draft.argument(stem, f"{qualifiers} {element} *", f"m<{name}>"), element, qualifiers, (memory,), skipped
    )
