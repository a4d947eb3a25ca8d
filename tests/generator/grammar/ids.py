"""Ids and sizes, and numbers that are the same for all work-items."""

import math
from collections.abc import Callable

from .draft import Place, feature
from .intervals import Index, literal, promoted
from .kinds import INT, INTEGERS, LONG, UINT, ULONG, Type
from .program import Memory

GROUP_IDS = feature("group-ids", 0.35)
CHANGING = feature("changing", 0.05)
MOST_NUMBERS = 60


def query(p: Place, call: str, low: int, high: int, is_uniform: bool = False) -> Index:
    return Index(call, ULONG, low, high, p.dice.randint(low, high), is_uniform)


def variable(p: Place, name: str, make: Callable[[], Index]) -> Index:
    """Most kernels keep an id in a variable, of a type that decides how their addresses wrap."""

    def declare() -> Index:
        value, type = make(), p.pick(INT, INT, UINT, UINT, LONG, ULONG)
        return value.wrapped(type).named(p.draft.declare(name, f"const {type} {name} = {value};"))

    return p.draft.once(name, declare)


def dimension(p: Place) -> int:
    return min(p.pick(0, 0, 0, 1, 1, 2), p.range.dimensions - 1)


def global_id(p: Place, d: int) -> Index:
    """Counted from the offset."""
    call = f"(get_global_id({d}) - get_global_offset({d}))" if any(p.range.offset) else f"get_global_id({d})"
    return variable(p, "xyz"[d], lambda: query(p, call, 0, p.draft.limits[d] - 1))


def offset_id(p: Place, d: int) -> Index:
    offsets = [launch.offset[d] for launch in p.draft.ranges]
    return query(p, f"get_global_id({d})", min(offsets), max(offsets) + p.draft.limits[d] - 1)


def global_size(p: Place, d: int) -> Index:
    least = min(launch.size[d] for launch in p.draft.ranges)
    return variable(p, "size_" + "xyz"[d], lambda: query(p, f"get_global_size({d})", least, p.range.size[d], True))


def local_id(p: Place, d: int) -> Index:
    return variable(p, "l" + "xyz"[d], lambda: query(p, f"get_local_id({d})", 0, p.range.group[d] - 1))


def local_size(p: Place, d: int) -> Index:
    size = p.range.group[d]
    return query(p, f"get_local_size({d})", p.range.size[d] % size or size, size, True).cast(INT)


def group_id(p: Place, d: int) -> Index:
    return variable(p, "g" + "xyz"[d], lambda: query(p, f"get_group_id({d})", 0, p.range.group_counts[d] - 1, True))


def linear(digits: list[tuple[Index, Index]]) -> Index:
    """Of digits and their radices, the fastest first."""
    (digit, radix), *rest = digits
    return digit + linear(rest) * radix if rest else digit


def item_number(p: Place) -> Index:
    dimensions = range(p.range.dimensions)
    return variable(p, "id", lambda: linear([(global_id(p, d), global_size(p, d)) for d in dimensions]))


def local_number(p: Place) -> Index:
    def make() -> Index:
        if p.draft.needs_version_2 and p.chance(0.3):
            return query(p, "get_local_linear_id()", 0, p.range.group_items - 1)
        return linear([(local_id(p, d), local_size(p, d)) for d in range(p.range.dimensions)])

    return variable(p, "lid", make)


def group_number(p: Place) -> Index:
    counts = enumerate(p.range.group_counts)
    return variable(p, "group", lambda: linear([(group_id(p, d), literal(count)) for d, count in counts]))


def group_items(p: Place) -> Index:
    if p.range.is_uniform and p.pick(True, None):
        return literal(p.range.group_items)
    sizes = [local_size(p, d) for d in range(p.range.dimensions)]
    return variable(p, "members", lambda: math.prod(sizes[1:], start=sizes[0]))


def sees_groups(p: Place) -> bool:
    return p.draft.cooperates or p.draft.uses(GROUP_IDS)


def some_id(p: Place) -> Index:
    d, groups = dimension(p), sees_groups(p)
    return p.pick(
        *[lambda: global_id(p, d)] * 4,
        lambda: item_number(p),
        lambda: offset_id(p, d),
        *[groups and (lambda: local_id(p, d))] * 2,
        groups and (lambda: local_number(p)),
        groups and (lambda: group_id(p, d) * local_size(p, d) + local_id(p, d)),
    )


def some_size(p: Place) -> Index:
    d, groups = dimension(p), sees_groups(p)
    size, count = p.range.group[d], p.range.group_counts[d]
    return p.pick(
        lambda: global_size(p, d),
        lambda: query(p, "get_work_dim()", p.range.dimensions, p.range.dimensions, True).wrapped(UINT),
        groups and (lambda: local_size(p, d)),
        groups and (lambda: group_id(p, d)),
        groups and (lambda: query(p, f"get_num_groups({d})", 1, count, True)),
        groups and p.draft.needs_version_2 and (lambda: query(p, f"get_enqueued_local_size({d})", size, size, True)),
    )


def argument(p: Place, numbers: list[int]) -> Index:
    """The first tier reads it, and the second knows it."""
    low, high = min(numbers), max(numbers)
    type = p.dice.choice([type for type in (*INTEGERS, *[INT, UINT] * 4) if type.low <= low and high <= type.high])
    name = p.draft.argument("n", type, ["v" + type.encode(number).hex() for number in numbers])
    return promoted(name, type, low, high, low, True)


def hidden(p: Place, number: int, type: Type) -> Index:
    """No tier knows it."""

    def declare() -> Memory:
        p.draft.declare("numbers", parameter="global const long *", values=["m<numbers>"] * len(p.draft.ranges))
        return p.draft.memories.setdefault("numbers", Memory(LONG, {"kind": "buffer", "data": ""}))

    memory = p.draft.once("numbers", declare)
    memory.settings["data"] += LONG.encode(number).hex()
    memory.size = len(memory.settings["data"]) // 2
    name = p.draft.name("h")
    p.draft.declare(name, f"const {type} {name} = numbers[{memory.size // 8 - 1}];")
    return Index(name, type, number, number, number, True)


def uniform(p: Place, number: int, may_change: bool = False) -> Index:
    """With `may_change`, a positive number may be a little larger in later launches."""
    number = number if LONG.low <= number <= ULONG.high else ULONG.wrap(number)
    changes = may_change and 0 < number < INT.high and p.draft.uses(CHANGING, 0.5)
    numbers = [number] + [number + changes * p.dice.randrange(3) for _ in p.draft.ranges[1:]]
    may_pass = p.draft.arguments < MOST_NUMBERS
    return p.pick(
        not (changes and may_pass) and (lambda: literal(number)),
        may_pass and (lambda: argument(p, numbers)),
        not changes and (lambda: hidden(p, number, literal(number).type)),
    )
