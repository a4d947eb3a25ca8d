"""Statements that pass the compiler's limits on sizes, counts and distances."""

from . import ids, indices, loads, values
from .buffers import STREAMING
from .draft import Place, feature, source, statement
from .intervals import literal
from .kinds import UINT, ULONG, Type

MANY_ROWS = feature("many-rows", 0.003)
LONG_CHAINS = feature("long-chains", 0.0005)
CALL_TREES = feature("call-trees", 0.0005)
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


@statement(LONG_CHAINS, 30, fits=lambda p: is_first(p, LONG_CHAINS))
def branch_at_length(p: Place) -> str:
    """The compiler cuts such a function into stretches, between which several values and a pointer live."""
    a, b, q = (p.draft.name("t") for _ in range(3))
    row = loads.input_for(p, UINT).address(indices.within(p, ids.some_id(p), 500), 8, UINT)
    steps = []
    for k in range(p.dice.choice([700, 700, 1500])):
        a, b = b, a
        step = f"{a} = {a} * {2 * k + 3} ^ {b} >> {k % 13 + 1};" * 2
        odd = [f"if ({a} & 4) {{ {step} }}", f"for (int k = {b} & 1; k--;) {{ {step} }}", f"{a} += {q}[{k % 8}];"]
        steps.append(p.dice.choice(odd) if p.chance(0.01) else step)
    start = (
        f"uint {a} = {values.value(p, UINT, 0)}, {b} = {ids.item_number(p)}; global const volatile uint *{q} = {row};"
    )
    return "\n".join(["{", start, *steps, values.accumulate(p, f"({a} + {b})", UINT), "}"])


@statement(CALL_TREES, 30, fits=lambda p: is_first(p, CALL_TREES))
def call_along_many_paths(p: Place) -> str:
    """Too many to inline all, in the first tier or in both."""
    name = p.draft.name("g_branch")
    p.draft.declare(name, f"uint {name}(uint x, int n) {{ return x * 5 + (x >> 3) + n; }}")
    for level in range(p.dice.choice([6, 6, 9])):
        inner, name = name, p.draft.name("g_branch")
        calls = [f"{inner}({x}, {p.pick('n', 'n', level)})" for x in ("x", "x ^ 9", "x + 1")]
        body = f"return x >> {level} & 1 ? {calls[0]} : n & {1 << level % 3} ? {calls[1]} + 1 : {calls[2]} * 3;"
        p.draft.declare(name, f"uint {name}(uint x, int n) {{ {body} }}")
    return values.accumulate(p, f"{name}({values.value(p, UINT, 1)}, {indices.steady(p, 5)})", UINT)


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
