"""Memory that a group shares. Each statement writes it and reads it between barriers, and leaves it free again."""

import math

from . import atomics, control, ids, indices, records, stores, values
from .buffers import new_buffer
from .draft import Array, Place, feature, source, statement
from .intervals import Index, literal
from .kinds import INT, UCHAR, UINT, Record, Type, leaves
from .marks import optional

SHARING = feature("local-memory", 0.15, cooperative=True)
BARRIERS = feature("barriers", 0.04, cooperative=True)
MOST_LOCAL_BYTES = 400 << 10


def has_room(p: Place) -> bool:
    return p.draft.kept.get("local bytes", 0) < MOST_LOCAL_BYTES and p.repeats < 30


def barrier(p: Place, space: str = "local") -> str:
    flags = p.pick(f"CLK_{space.upper()}_MEM_FENCE", "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE")
    return f"barrier({flags});"


def new_local(p: Place, element: Type | Record, count: int) -> Array:
    p.draft.kept["local bytes"] = p.draft.kept.get("local bytes", 0) + count * element.size
    pointer, name = f"local {element} *", p.draft.name("tile")
    if p.chance(0.3):
        return Array(p.draft.argument("tile", pointer, f"l{count * element.size}"), element, count)
    return Array(p.draft.declare(name, f"local {element} {name}[{count}];", pointer), element, count)


def new_shared(p: Place, element: Type | Record, count: int, **settings: object) -> tuple[Array, str]:
    """An array for each group, and its address space."""
    groups = math.prod(p.range.group_counts)
    if isinstance(element, Record) or element.width == 3 or count * groups * element.size > 1 << 19 or p.chance(0.8):
        return new_local(p, element, count), "local"
    buffer = new_buffer(p, "scratch", element, **settings)
    return Array(buffer.address(ids.group_number(p) * count, count), element, count), "global"


def shared_element(p: Place) -> Type | Record:
    element = records.some_element(p)
    return element if element.size <= 64 and len(leaves(element)) <= 8 else UINT


def set_whole(p: Place, target: str, element: Type | Record) -> str:
    parts = leaves(element)
    return " ".join(f"{target}{path} = {values.value(p, type, int(len(parts) < 3))};" for path, type in parts)


def fill(p: Place, array: Array, make: object = None) -> str:
    """The group shares out the elements, however many work-items it has."""
    name = p.draft.name("i")
    inner = p.inside(counters=(*p.counters, Index(name, INT, 0, array.count - 1, array.count // 2)))
    target = f"{array.name}[{name}]"
    body = f"{target} = {make};" if make else set_whole(inner, target, array.element)
    return (
        f"for (int {name} = {ids.local_number(p)}; {name} < {array.count}; {name} += {ids.group_items(p)}) {{ {body} }}"
    )


def own_place(p: Place) -> Index:
    """Together, the work-items of a uniform group have all numbers below its size."""
    turned = p.dice.sample(range(p.range.dimensions), p.range.dimensions)
    across = ids.linear([(ids.local_id(p, d), literal(p.range.group[d])) for d in turned])
    return stores.permuted(p, p.pick(ids.local_number(p), across), is_dense=True)


def reading(p: Place, array: Array, space: str) -> str:
    """What follows the writes: statements that may read the array, between two barriers."""
    kept = tuple(jump for jump in p.jumps if jump.must_agree and jump.text.startswith("return") and p.scope.is_kernel)
    inner = p.inside(True, shared=(*p.shared, array), jumps=kept)
    type = leaves(array.element)[0][1]
    lines = [optional(values.accumulate(inner, read_shared(inner, array, type), type))]
    lines += [control.some_statement(inner)] if control.has_room(p) and p.chance(0.5) else []
    is_last = p.repeats == 1 and p.scope.is_kernel and p.chance(0.5)
    return "\n".join([barrier(p, space), *lines, "" if is_last else barrier(p, space)])


def read_shared(p: Place, array: Array, type: Type) -> str:
    lid, count = ids.local_number(p), array.count
    i = p.pick(
        lambda: indices.below(p.nested(), count, 2),
        lambda: indices.within(p, indices.affine(p.nested(), lid, 0), count),
        lambda: indices.within(p, indices.piecewise(p.nested(), lid, 0), count),
        lambda: indices.within(p, own_place(p.nested()), count),
    )
    return records.read(p, f"{array.name}[{i}]", array.element, type)


@source(SHARING, 5, fits=lambda p: p.shared and p.nesting < 2)
def from_shared(p: Place, type: Type) -> str:
    return read_shared(p, p.dice.choice(p.shared), type)


@statement(SHARING, 4, fits=has_room)
def exchange(p: Place) -> str:
    element, items = shared_element(p), p.range.group_items
    slots = p.pick(1, 1, 1, 2, 4) if element.size <= 16 and isinstance(element, Type) else 1
    if not p.range.is_uniform or p.chance(0.25):
        array, space = new_shared(p, element, p.pick(1, 8, 16, 50, items, items + 2, 2 * items))
        return f"{fill(p, array)}\n{reading(p, array, space)}"
    (array, space), own = new_shared(p, element, items * slots), own_place(p)
    places = [own * slots + k for k in range(slots)] if p.chance(0.5) else [own + k * items for k in range(slots)]
    return "\n".join([*(set_whole(p, f"{array.name}[{i}]", element) for i in places), reading(p, array, space)])


@statement(SHARING, 1, fits=has_room)
def announce(p: Place) -> str:
    """One work-item writes for all."""
    array, space = new_shared(p, shared_element(p), 1)
    writer = p.pick(0, ids.group_items(p) - 1)
    text = set_whole(p, f"{array.name}[0]", array.element)
    return f"if ({ids.local_number(p)} == {writer}) {{ {text} }}\n{reading(p, array, space)}"


@statement(SHARING, 2, fits=lambda p: has_room(p) and p.repeats < 5)
def steps(p: Place) -> str:
    """A reduction, a scan or a sorting network."""
    type, lid, items = values.some_type(p), ids.local_number(p).cast(INT), ids.group_items(p).cast(INT)
    array, space = new_shared(p, type if type.size <= 32 else type.scalar, p.range.group_items)
    a, type, wait = array.name, array.element, barrier(p, space)
    top = ids.uniform(p, 1 << max((p.range.group_items - 1).bit_length() - 1, 0))
    rising = f"for (int s = 1; s < {items}; {p.pick('s *= 2', 's <<= 1')})"

    def merge(other: str) -> str:
        return f"{a}[{lid}] = {values.mixed([f'{a}[{lid}]', other], type)};"

    swap = f"{type} t = {a}[{lid} ^ r]; {a}[{lid} ^ r] = {a}[{lid}]; {merge('t')}"
    network = f"if (({lid} & r) == 0 && ({lid} ^ r) < {items}) {{ {swap} }} {wait}"
    body = p.pick(
        f"for (int s = {top}; s > 0; {p.pick('s /= 2', 's >>= 1')}) {{\n"
        f"if ({lid} < s && {lid} + s < {items}) {merge(f'{a}[{lid} + s]')} {wait} }}",
        f"{rising} {{\nif ({lid} % (2 * s) == 0 && {lid} + s < {items}) {merge(f'{a}[{lid} + s]')} {wait} }}",
        f"{rising} {{\n{type} t = {a}[{lid} >= s ? {lid} - s : 0]; {wait} if ({lid} >= s) {merge('t')} {wait} }}",
        f"for (int s = 1; s < min({items}, 16); s *= 2) for (int r = s; r > 0; r >>= 1) {{\n{network} }}",
    )
    # A partial group reads only what it has written.
    rest = reading(p, array, space) if p.range.is_uniform else f"{values.accumulate(p, f'{a}[0]', type)} {wait}"
    return f"{a}[{lid}] = {values.value(p, type, 1)}; {wait}\n{body}\n{rest}"


@statement(SHARING, 1.5, fits=has_room)
def count_together(p: Place) -> str:
    type, operation = atomics.some_update(p)
    array, space = new_shared(p, type, p.pick(1, 2, 16, 50))
    address = f"({array.name} + {indices.below(p.nested(), array.count)})"
    text = p.pick(
        *[lambda: atomics.update(p, operation, address, atomics.operand_for(p, operation, type), type, space) + ";"]
        * 3,
        not type.is_real and (lambda: atomics.telescoping(p, operation, address, type, space)),
        type.bits > 16 and type.is_real and (lambda: atomics.shared_retry(p, address, type, space)),
    )
    start = values.spell(type, 2.0 if type.is_real else values.number(p, type))
    guard = p.pick("1", lambda: indices.condition(p))
    return f"{fill(p, array, start)} {barrier(p, space)}\nif ({guard}) {text}\n{reading(p, array, space)}"


@statement(SHARING, 0.5, fits=has_room)
def update_own_local(p: Place) -> str:
    type = atomics.word(p)
    array = new_local(p, type, p.range.group_items)
    own = f"({array.name} + {ids.local_number(p)})"
    update = atomics.unshared(p, own, type, "local")
    return f"*{own} = {values.value(p, type, 0)}; {update} {values.accumulate(p, f'*{own}', type)}"


@statement(SHARING, 0.7, fits=has_room)
def copy_together(p: Place) -> str:
    type, count, stride = stores.stored_type(p), p.pick(1, 7, 16, 64, 100), p.pick(1, 1, 3)
    array, event = new_local(p, type, count), p.draft.name("event")
    start = indices.within(p, indices.steady(p, 5), 500)
    origin = new_buffer(p, "in", type, "global const").address(start, (count - 1) * stride + 1)
    call = f"async_work_group_strided_copy({array.name}, {origin}, {count}, {stride}, 0)"
    call = call if stride > 1 else f"async_work_group_copy({array.name}, {origin}, {count}, 0)"
    return f"{{ event_t {event} = {call}; wait_group_events(1, &{event}); }}\n{reading(p, array, 'local')}"


@statement(SHARING, 0.7, fits=lambda p: has_room(p) and p.repeats < 10)
def alternate(p: Place) -> str:
    """Two arrays take turns as the source and the target."""
    type, lid, items = stores.stored_type(p), ids.local_number(p), ids.group_items(p)
    a, b = (new_local(p, type, p.range.group_items).name for _ in range(2))
    q, turns = p.draft.name("q"), indices.within(p, indices.steady(p, 3), 4)
    step = f"{q}[~k & 1][{lid}] = {values.mixed([f'{q}[k & 1][({lid} + 1) % {items}]', f'{q}[k & 1][{lid}]'], type)};"
    return (
        f"{{ local {type} *{q}[2] = {{{a}, {b}}}; {a}[{lid}] = {values.value(p, type, 1)}; {barrier(p)}\n"
        f"int k = 0; for (; k < {turns}; k++) {{ {step} {barrier(p)} }}\n"
        f"{values.accumulate(p, f'(k & 1 ? {b} : {a})[0]', type)} {barrier(p)} }}"
    )


@statement(SHARING, 0.7, fits=lambda p: has_room(p) and p.range.group_items <= 256)
def share_rows(p: Place) -> str:
    """Each work-item has a row of a table, of which it writes some columns and others read them."""
    type, lid, items = stores.stored_type(p).scalar, ids.local_number(p), ids.group_items(p)
    width = p.pick(2, 3, 4, 5, 17, 20)
    fields = [(UCHAR, 0)] * p.chance(0.2) + [(type, width)] + [(UCHAR, 0)] * p.chance(0.2)
    record = records.declared(p, fields, is_packed=p.chance(0.5))
    array, row = new_local(p, record, p.range.group_items), f"f{fields.index((type, width))}"
    columns, other = p.dice.sample(range(width), 2), indices.index(p, 1).unsigned() % items
    table = p.pick(
        *[array.name] * 3,
        f"((local {record} *)((size_t){array.name} + {record.size}) - 1)",
        lambda: f"((local {record} *)((ulong2)((size_t){array.name}))[{indices.below(p, 2)}])",
    )
    writes = " ".join(f"{array.name}[{lid}].{row}[{k}] = {values.value(p, type, 0)};" for k in columns)
    read = values.accumulate(p, values.mixed([f"{table}[{other}].{row}[{k}]" for k in columns], type), type)
    return f"{writes} {barrier(p)}\n{read} {barrier(p)}"


@statement(BARRIERS, 3)
def wait(p: Place) -> str:
    return barrier(p, p.pick("local", "global"))
