"""Statements that pass the compiler's limits on sizes, counts and distances."""

from . import ids, indices, loads, values
from .buffers import STREAMING
from .draft import Place, feature, source, statement
from .intervals import literal
from .kinds import UINT, ULONG, Type

MANY_ROWS = feature("many-rows", 0.003)
LONG_CHAINS = feature("long-chains", 0.0005)
HUGE_ARRAYS = feature("huge-arrays", 0.002)
LONG_STRIDES = feature("long-strides", 0.03)


def is_first(p: Place, name: str) -> bool:
    """These are costly, so a kernel has one of each at most."""
    return name not in p.draft.used and p.repeats == 1 and STREAMING not in p.draft.enabled


@statement(MANY_ROWS, 30, fits=lambda p: is_first(p, MANY_ROWS))
def read_many_rows(p: Place) -> str:
    """More runs of neighbours than one block keeps track of."""
    type = values.some_type(p).scalar
    buffer, i = loads.input_for(p, type, 0), indices.within(p, ids.some_id(p), 600) * p.pick(2, 3)
    offsets = [row * 70 + k for row in range(p.dice.randint(33, 36)) for k in range(p.dice.choice([1, 1, 1, 2]))]
    return values.accumulate(p, values.mixed([buffer.at(i + k, type) for k in offsets], type), type)


@statement(LONG_CHAINS, 30, fits=lambda p: is_first(p, LONG_CHAINS))
def compute_at_length(p: Place) -> str:
    """Thousands of operations on the elements of vectors."""
    type, name = UINT.wide(p.pick(4, 16, 16)), p.draft.name("t")
    count = p.dice.choice([1100, 1100, 2800]) // type.width
    steps = "\n".join(f"{name} = {name} * {2 * k + 3} ^ {name} >> {k % 13 + 1};" for k in range(count))
    start = f"{values.literal(p, type)} + (uint){ids.item_number(p)}"
    return f"{{ {type} {name} = {start};\n{steps}\n{values.accumulate(p, name, type)} }}"


@statement(HUGE_ARRAYS, 30, fits=lambda p: is_first(p, HUGE_ARRAYS) and not p.draft.cooperates)
def use_huge_array(p: Place) -> str:
    """Too large for a wide gang, or for any."""
    name, count = p.draft.name("t"), p.dice.choice([70000, 250000, 270000])
    pointers = f"*{name}_a = {name} + {indices.below(p, count)}, *{name}_b = {name} + {indices.below(p, count)}"
    writes = " ".join(f"*{name}_{which} = {values.value(p, UINT, 0)};" for which in "ab")
    return f"{{ uint {name}[{count}], {pointers}; {writes} {values.accumulate(p, f'*{name}_a', UINT)} }}"


@source(LONG_STRIDES, 2, fits=lambda p: p.nesting == 0)
def from_far_apart(p: Place, type: Type) -> str:
    """Idle lanes have addresses that are gigabytes away."""
    lane, element = ids.some_id(p).cast(p.pick(UINT, ULONG)), type.scalar
    stride = literal(p.dice.choice([1, -1, 3, -3]) << p.dice.randint(24, 33)).cast(lane.type)
    at = (lane * stride).known(0, 0) + p.dice.randrange(4)
    text = values.convert(p, loads.input_for(p, element).at(at, element), element, type)
    return loads.guarded(p, f"{lane} < {ids.hidden(p, 1, UINT)}", text, type)
