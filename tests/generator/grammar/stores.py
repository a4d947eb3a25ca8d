"""Writes to global memory. Each work-item has elements of its own, laid out in one of many ways."""

import math
from dataclasses import dataclass, replace

from . import ids, indices, loads, records, values
from .buffers import BY_ADDRESS, STREAMING, Buffer, new_buffer, new_memory
from .draft import ALWAYS, Place, feature, source, statement
from .intervals import Index, literal
from .kinds import INT, INTEGERS, UINT, ULONG, WIDTHS, Type
from .marks import optional

OVERLAPS = feature("overlapping-arguments", 0.1)
REVISITS = feature("revisits", 0.3)
SHARED_STORES = feature("shared-stores", 0.08)


@dataclass(frozen=True)
class Output:
    buffers: tuple[Buffer, ...]  # which may overlap, each work-item's elements with its own
    type: Type
    slots: int  # for each work-item
    first: Index
    step: int  # between slots
    guard: str  # that only work-items with elements pass

    def at(self, p: Place, slot: Index | int) -> str:
        offset = slot * self.step
        return p.dice.choice(self.buffers).at(self.first + offset)

    def slot(self, p: Place) -> Index | int:
        return (
            indices.below(p.nested(), self.slots) if self.slots > 1 and p.chance(0.2) else p.dice.randrange(self.slots)
        )

    def guarding(self, text: str) -> str:
        return f"if ({self.guard}) {{ {text} }}" if self.guard else text


def coprime(p: Place, count: int) -> int:
    return p.dice.choice([factor for factor in (3, 5, 7, 11, 13, 17, 4099) if math.gcd(factor, count) == 1])


def permuted(p: Place, i: Index, is_dense: bool = False) -> Index:
    """Different values stay different. With `is_dense`, they keep their bounds."""
    count, bit = i.high + 1, 1 << p.dice.randrange(6)
    return p.pick(
        *[i] * 8,
        lambda: ids.uniform(p, i.high) - i,
        lambda: (i + ids.uniform(p, indices.small(p))) % ids.uniform(p, count),
        lambda: (i.cast(ULONG if count > 1 << 18 else UINT) * coprime(p, count)) % count,
        (not is_dense or count % (2 * bit) == 0) and (lambda: flipped(p, i, bit, is_dense)),
        not is_dense and (lambda: i + ids.uniform(p, p.dice.randint(1, 9))),
        not is_dense and (lambda: i.apply("&", -bit).known(0, i.high) * 2 + i.apply("&", bit - 1)),
        lambda: replace(i, text=new_buffer(p, "order", INT, "global const", fill="permutation").at(i), type=INT),
    )


def flipped(p: Place, i: Index, bit: int, is_dense: bool) -> Index:
    result = i.apply("^", ids.uniform(p, p.dice.choice([bit, 2 * bit - 1])))
    return result.known(0, i.high) if is_dense else result


def owner(p: Place) -> Index:
    """A number that no other work-item has."""
    dimensions = list(range(p.range.dimensions))

    def by_rows(order: list[int]) -> Index:
        padding = p.dice.choice([0, 0, 0, 1, 5]) * (STREAMING not in p.draft.enabled)
        return ids.linear([(ids.global_id(p, d), ids.uniform(p, p.draft.limits[d] + padding)) for d in order])

    def by_groups(slower_first: bool) -> Index:
        digits = [(ids.local_number(p), literal(p.range.group_items))]
        digits.append((ids.group_number(p), literal(math.prod(p.range.group_counts))))
        return ids.linear(digits[::-1] if slower_first else digits)

    groups = ids.sees_groups(p)
    return permuted(
        p,
        p.pick(
            *[lambda: ids.item_number(p)] * 2,
            *[lambda: by_rows(dimensions)] * 2,
            lambda: by_rows(p.dice.sample(dimensions, len(dimensions))),
            groups and (lambda: by_groups(p.chance(0.3))),
        ),
    )


def twin_of(p: Place, buffer: Buffer, shift: int) -> tuple[Buffer, Buffer]:
    """A second argument that may be the same memory, or that memory one slot further on."""
    memory = buffer.memories[0]
    name, spare = new_memory(p, buffer.element, **{k: v for k, v in memory.settings.items() if k != "salt"})
    same = p.draft.declarations[buffer.name].values[0]
    # Overlapping buffers are undefined; overlapping pointers are not.
    options = [same, same, f"m<{name}>"] + [f"{same}+{shift}"] * 3 * (memory.settings["kind"] in BY_ADDRESS)
    first, changes = p.dice.choice(options), p.draft.uses(ids.CHANGING)
    chosen = [p.dice.choice(options) if changes else first for _ in p.draft.ranges]
    twin = p.draft.argument("twin", f"{buffer.qualifiers} {buffer.element} *", chosen)
    return buffer, replace(buffer, name=twin, memories=(memory, spare))


def new_output(p: Place, type: Type, slots: int, may_guard: bool = True, adjacent: bool | None = None) -> Output:
    """The fourth component of a vector of three is undefined, so no buffer holds such vectors."""
    assert type.width != 3
    i, guard = owner(p), ""
    if may_guard and p.chance(0.15):
        count = min(max(indices.cut(p, i), 1), i.high + 1)
        i, guard = i.known(0, count - 1), indices.bounds_test(p, i, count)
    volatile = " volatile" * p.draft.uses(values.VOLATILE, 0.2)
    buffers = (new_buffer(p, "out", type, "global" + volatile, check="loose" if p.is_loose else "exact"),)
    overlaps = p.draft.uses(OVERLAPS, 0.7)
    room = slots + overlaps + (p.dice.choice([0, 0, 0, 0, 1, 3]) if STREAMING not in p.draft.enabled else 0)
    adjacent = p.pick(True, True, None) if adjacent is None else adjacent
    first, step = (i * room, 1) if adjacent else (i, i.high + 1)
    if overlaps:
        buffers[0].at(first + slots * step)
        buffers = twin_of(p, buffers[0], step * type.size)
    return Output(buffers, type, slots, first, step, guard)


def stored_type(p: Place) -> Type:
    type = values.some_type(p)
    return type.scalar if type.width == 3 or (STREAMING in p.draft.enabled and type.size > 8) else type


def some_output(p: Place, reuse: float = 0.5) -> Output:
    def declare() -> Output:
        type = stored_type(p)
        most = max(1, 8 // type.size) if STREAMING in p.draft.enabled else 256 // type.size
        return new_output(p, type, min(p.pick(1, 1, 1, 2, 3, 4, 4, 5, 8, 16), most))

    return p.draft.some(("output", p.is_loose), declare, reuse)


def narrow_value(p: Place, type: Type) -> str:
    """Often part of a wider value, which the code generator may fold into the store."""
    wider = [other for other in INTEGERS if other.bits > type.bits]
    if type.is_real or type.is_vector or not wider or p.chance(0.5):
        return values.value(p, type, p.dice.randint(0, 2))
    old = p.dice.choice(wider)
    return f"({type})({values.value(p, old, p.dice.randint(0, 1))} >> {p.dice.choice([0, 0, 3, 8, 16, 24]) % old.bits})"


@statement(ALWAYS, 2, loose=True)
def store(p: Place) -> str:
    out = some_output(p)
    text = f"{out.at(p, out.slot(p))} = {narrow_value(p, out.type)};"
    return out.guarding(f"if ({indices.condition(p)}) {text}" if p.chance(0.25) else text)


@statement(loads.NEIGHBOURS, 2, loose=True)
def store_neighbours(p: Place) -> str:
    out, v = some_output(p, 0.3), p.draft.name("t")
    slots = p.pick(list(range(out.slots)), lambda: p.dice.choices(range(out.slots), k=p.dice.randint(1, out.slots + 1)))
    lines = [f"const {out.type} {v} = {values.value(p, out.type, 1)};"]
    for slot in slots:
        term = values.value(p, out.type, 0) if p.chance(1.5 / len(slots)) else values.spell(out.type, slot + 1)
        old = [out.at(p, p.dice.randrange(out.slots))] * p.draft.uses(REVISITS, 0.3)
        lines.append(f"{out.at(p, slot)} = {values.mixed([v, term, *old], out.type)};")
    return out.guarding("{\n" + "\n".join(lines) + "\n}")


@statement(REVISITS, 2, loose=True)
def revisit(p: Place) -> str:
    out, a, b = some_output(p, 0.8), p.draft.name("t"), p.draft.name("t")
    first, second, type = out.at(p, out.slot(p.start())), out.at(p, out.slot(p.start())), out.type
    swap = f"{first} = {b}; {second} = {a};"
    return out.guarding(
        p.pick(
            lambda: f"{first} = {values.mixed([second, values.value(p, type, 1)], type)};",
            lambda: f"{{ {type} {a} = {first}, {b} = {second}; {swap} }}",
            not type.is_vector and f"{{ {type} {a} = {first}, {b} = {second}; if ({a} > {b}) {{ {swap} }} }}",
            lambda: (
                f"{{ {type} {a} = {first}; {second} = {values.value(p, type, 1)}; {values.accumulate(p, a, type)} }}"
            ),
        )
    )


@source(REVISITS, 1, fits=lambda p: not p.is_start and p.nesting == 0 and p.draft.kept.get(("output", False)))
def from_output(p: Place, type: Type) -> str:
    out = p.dice.choice(p.draft.kept["output", False])
    return loads.guarded(p, out.guard, values.convert(p, out.at(p, out.slot(p)), out.type, type), type)


@statement(loads.MIXED, 3, fits=lambda p: STREAMING not in p.draft.enabled)
def store_mixed(p: Place) -> str:
    """Each work-item's bytes are written and read in pieces of several sizes."""
    size = p.draft.once("mixed size", lambda: p.pick(4, 8, 8, 16, 32))
    whole = p.draft.once("mixed type", lambda: p.dice.choice(INTEGERS[:6]))
    i, buffer = p.draft.some("mixed", lambda: (owner(p), new_buffer(p, "out", whole)), 0.8)
    lines = []
    for _ in range(p.dice.randint(1, 6)):
        type = p.pick(whole, whole, *[type for type in INTEGERS if type.size <= size])
        count, width = size // type.size, p.pick(1, 1, 1, *WIDTHS)
        width = width if width <= count else 1
        start = i * count + (
            indices.below(p.nested(), count - width + 1) if p.chance(0.2) else p.dice.randint(0, count - width)
        )
        vector, address = type.wide(width), buffer.address(start, width, type)
        buffer.pointer(type, (i.high + 1) * count)
        if p.chance(0.3):
            lines.append(values.accumulate(p, f"vload{width}(0, {address})" if width > 1 else f"*{address}", vector))
        else:
            text = narrow_value(p, vector)
            lines.append(f"vstore{width}({text}, 0, {address});" if width > 1 else f"*{address} = {text};")
    return "\n".join(map(optional, lines))


@statement(ALWAYS, 2, fits=lambda p: any(type.is_vector for type in p.draft.types) and STREAMING not in p.draft.enabled)
def store_vector(p: Place) -> str:
    type = values.some_type(p)
    type = type if type.is_vector else type.wide(p.dice.choice(WIDTHS))
    i = owner(p) * (type.width + p.dice.choice([0, 0, 0, 1])) + p.dice.choice([0, 0, 1])
    address = new_buffer(p, "out", type.scalar).address(i, type.width)
    return f"vstore{type.width}({values.value(p, type)}, 0, {address});"


@statement(records.RECORDS, 1.5, fits=lambda p: STREAMING not in p.draft.enabled)
def store_fields(p: Place) -> str:
    record = p.draft.some(("struct", False), lambda: records.new_struct(p, has_reals=False))
    target = p.draft.some(("records", record), lambda: new_buffer(p, "out", record).at(owner(p)))
    old = values.accumulate(p, records.read(p, target, record, UINT), UINT) * p.draft.uses(REVISITS, 0.5)
    return f"{records.write(p, target, record)} {old}"


@statement(indices.ONE_LANE, 2)
def store_by_one(p: Place) -> str:
    """One work-item stores for the range, or for its row, group or block."""
    type, period, number = stored_type(p), p.dice.choice([2, 3, 4, 8, 16, 32]), ids.item_number(p)
    lane = p.pick(0, 0, period - 1, 1)
    guard, i = p.pick(
        lambda: (f"{number} == {ids.uniform(p, number.sample)}", literal(0)),
        lambda: (f"{number} % {period} == {lane}", number // period),
        lambda: (f"{ids.global_id(p, 0)} == {ids.uniform(p, lane)}", number // ids.global_size(p, 0)),
        lambda: (f"{ids.local_number(p)} == {min(lane, p.range.group_items - 1)}", ids.group_number(p)),
        lambda: (indices.few_lanes(p), number),
    )
    return f"if ({guard}) {new_buffer(p, 'out', type).at(i)} = {narrow_value(p, type)};"


@statement(indices.ONE_LANE, 0.7)
def store_part_by_one(p: Place) -> str:
    """All keep a wide value, and one lane of a vector also stores a part of it."""
    narrow, name = p.dice.choice(INTEGERS[:6]), p.draft.name("t")
    wide = p.dice.choice([type for type in INTEGERS[4:] if type.bits > narrow.bits])
    i = p.pick(lambda: ids.local_id(p, 0), lambda: ids.global_id(p, 0) % p.pick(8, 16, 32))
    target = new_buffer(p, "out", narrow).at(ids.item_number(p))
    return (
        f"{{ const {wide} {name} = {values.value(p, wide, 1)}; {values.accumulate(p, name, wide)}\n"
        f"if ({i} == {p.dice.choice([0, 0, 0, 1, 7])}) {target} = ({narrow})({name} >> {p.pick(0, 3, 8, 16)}); }}"
    )


@statement(SHARED_STORES, 2)
def store_agreed(p: Place) -> str:
    """Several work-items may store to an element, but all store the same."""
    type = stored_type(p)
    buffer, (i, guard) = new_buffer(p, "out", type), loads.some_place(p, type.size * 4)
    start, factor = i * p.pick(1, 1, 2, 3), p.pick(0, 1, 3)
    lines = []
    for offset in p.dice.sample(range(4), p.dice.choice([1, 1, 2, 3])):
        at = start + offset
        term = at.cast(UINT) * factor + 1
        lines.append(f"{buffer.at(at)} = ({type})(({type.scalar}){term});")
    if p.chance(0.4):
        lines += [store(p), values.accumulate(p, buffer.at(at), type)]
    return f"if ({guard or 1}) {{ {' '.join(lines)} }}"
