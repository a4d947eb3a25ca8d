"""Reads of memory that no work-item writes."""

from . import ids, indices, records, values
from .buffers import Buffer, new_buffer
from .draft import ALWAYS, Array, Place, feature, source
from .intervals import Index, literal, promoted
from .kinds import INT, INTEGERS, UCHAR, UINT, ULONG, USHORT, Record, Type

TABLES = feature("tables", 0.15)
NEIGHBOURS = feature("neighbours", 0.3)
MIXED = feature("mixed-widths", 0.15)
MOST_ELEMENTS = 40000
MOST_BYTES = 1 << 19


def input_for(p: Place, element: Type | Record, reuse: float = 0.4) -> Buffer:
    """Integers of several widths may share a buffer."""

    def declare() -> Buffer:
        volatile = " volatile" * p.draft.uses(values.VOLATILE, 0.2)
        return new_buffer(p, "in", element, "global const" + volatile)

    mixes = isinstance(element, Type) and p.draft.uses(MIXED)
    key = element if not mixes else element.base if element.is_real else "integers"
    return p.draft.some(("input", key), declare, 0.9 if mixes else reuse)


def loaded_index(p: Place, count: int) -> Index:
    """The data keeps it in bounds, which the compiler cannot know."""
    type = p.dice.choice([type for type in (UCHAR, USHORT, INT, INT, UINT, UINT, ULONG) if count <= type.high])
    text = new_buffer(p, "at", type, "global const", bound=count).at(ids.item_number(p))
    return promoted(text, type, 0, count - 1, count // 2)


def some_place(p: Place, size: int, i: Index | None = None) -> tuple[Index, str]:
    """An index of elements of `size` bytes, and the test, if any, that keeps it in bounds."""
    most = min(MOST_ELEMENTS, MOST_BYTES // size)
    if i is None and p.nesting < 2 and p.chance(0.08):
        return loaded_index(p, p.dice.choice([3, 16, 40, 300, 2000])), ""
    i = i or indices.index(p, p.dice.randint(0, 2))
    if i.high - i.low < most and p.pick(True, True, None):
        return (i if 0 <= i.low < 3 else i - i.low), ""
    i = indices.near_zero(p, i)
    count = min(max(p.pick(indices.cut(p, i), lambda: indices.small(p) * 8), 1), most)
    if p.chance(0.5):
        return indices.within(p, i, count), ""
    return i.known(0, count - 1), indices.bounds_test(p, i, count)


def guarded(p: Place, guard: str, text: str, type: Type) -> str:
    return values.chosen(guard, text, values.literal(p, type), type) if guard else text


def load(p: Place, buffer: Buffer, i: Index, type: Type) -> str:
    if not type.is_vector or (type.width != 3 and p.chance(0.6)) or "volatile" in buffer.qualifiers:
        return buffer.at(i, type)
    start = i * p.pick(type.width, type.width, 1)
    return f"vload{type.width}(0, {buffer.address(start, type.width, type.scalar)})"


@source(ALWAYS, 3)
def from_input(p: Place, type: Type) -> str:
    element = type if p.chance(0.6) else records.some_element(p, has_reals=False)
    buffer, (i, guard) = input_for(p, element), some_place(p.nested(), element.size)
    if isinstance(element, Record):
        return guarded(p, guard, records.read(p, buffer.at(i), element, type), type)
    return guarded(p, guard, values.convert(p, load(p, buffer, i, element), element, type), type)


def offsets(p: Place, stride: int) -> list[int]:
    count = p.dice.choice([2, 2, 3, 4, 4, 8, 16])
    found = p.pick(
        list(range(min(stride, 16) if stride > 1 else count)),
        list(range(count)),
        lambda: p.dice.sample(range(count + 4), count),
        lambda: [k * stride for k in range(min(count, 4))],
        lambda: [row * p.range.size[0] + column for row in range(3) for column in range(3)][:: p.dice.randint(1, 2)],
    )
    return found if p.chance(0.7) else p.dice.sample(found, len(found))


@source(NEIGHBOURS, 3, fits=lambda p: p.nesting == 0)
def from_neighbours(p: Place, type: Type) -> str:
    """Fields, channels and stencils: loads that differ by a constant."""
    element = (type if p.chance(0.5) else values.some_type(p)).scalar
    stride = p.pick(1, 1, 2, 3, 4, 4, 5, 8, 16, 33)
    buffer, (i, guard) = input_for(p, element, 0.1), some_place(p.nested(), element.size * stride)
    terms = []
    for offset in offsets(p, stride):
        other = p.dice.choice(INTEGERS[:6]) if not element.is_real and p.draft.uses(MIXED, 0.3) else element
        start = i * (stride * element.size // other.size) if stride * element.size % other.size == 0 else i
        terms.append(values.convert(p, buffer.at(start + offset, other), other, type))
    return guarded(p, guard, values.mixed(terms, type), type)


def narrow_row(p: Place) -> Record:
    """Neighbouring fields may be read as one word, which need not be aligned."""
    type, size = p.dice.choice(INTEGERS[:4]), p.pick(8, 8, 12, 16)
    return records.declared(p, [(type, 0)] * (size // type.size))


def new_table(p: Place) -> Array:
    element = narrow_row(p) if p.chance(0.2) else records.some_element(p)
    count = max(2, min(p.pick(4, 4, 8, 11, 16, 32, 40, 64, 70, 256, 300), p.pick(64, 256, 1024, 1100) // element.size))
    items = ", ".join(records.initialiser(p, element) for _ in range(count))
    name = p.draft.name("g_table")
    space = p.pick("constant", "constant", p.draft.needs_version_2 and "global")
    return Array(p.draft.declare(name, f"{space} {element} {name}[{count}] = {{{items}}};"), element, count)


def new_small_buffer(p: Place) -> Array:
    element = records.some_element(p, has_reals=False)
    count = max(2, min(p.pick(4, 8, 13, 16, 32, 64, 100, 256), 1024 // element.size))
    buffer = new_buffer(p, "table", element, p.pick("constant", "global const"))
    return Array(buffer.address(literal(0), count), element, count)


@source(TABLES, 4, fits=lambda p: p.nesting < 2)
def from_table(p: Place, type: Type) -> str:
    table = p.draft.some("table", lambda: p.pick(*[lambda: new_table(p)] * 2, lambda: new_small_buffer(p)))
    window = p.dice.randint(2, table.count)
    i = p.pick(
        lambda: loaded_index(p, table.count),
        lambda: indices.below(p.nested(), table.count),
        lambda: indices.within(p, indices.scattered(p), table.count),
        lambda: indices.within(p, indices.scattered(p), window) + p.dice.randint(0, table.count - window),
    )
    return records.read(p, f"{table.name}[{i}]", table.element, type)
