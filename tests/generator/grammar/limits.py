"""Statements that pass the compiler's limits on sizes, counts and distances."""

from . import control, ids, images, indices, loads, sharing, stores, values
from .buffers import STREAMING, new_buffer
from .draft import Place, feature, source, statement
from .intervals import literal
from .kinds import FLOAT, UINT, ULONG, Type
from .marks import optional

MANY_ROWS = feature("many-rows", 0.003)
LONG_CHAINS = feature("long-chains", 0.0005)
CALL_TREES = feature("call-trees", 0.0005)
LARGE_SWITCHES = feature("large-switches", 0.002)
MANY_CALLS = feature("many-calls", 0.0006)
MANY_BARRIERS = feature("many-barriers", 0.003, cooperative=True)
WIDE_INTEGERS = feature("wide-integers", 0.008)
HUGE_ARRAYS = feature("huge-arrays", 0.002)
LONG_STRIDES = feature("long-strides", 0.03)
HEAVY = (MANY_ROWS, LONG_CHAINS, LARGE_SWITCHES, MANY_CALLS, MANY_BARRIERS, WIDE_INTEGERS)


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


@statement(LARGE_SWITCHES, 30, fits=lambda p: is_first(p, LARGE_SWITCHES))
def call_large_switch(p: Place) -> str:
    """Programs for GPUs use these in place of indexing, mostly with constants."""
    name = p.draft.name("g_pick")
    cases = [f"case {n}: return (a << {n % 32} ^ b) + a * {p.dice.getrandbits(16)}u;" for n in range(64)]
    chooser = p.pick("n", "(uchar)n", "n / 2 + b / 99 * 0", "((n & 127) + 1 ^ 2) * 1 - 1", "(n & 63) + (n > b)")
    body = "\n".join(map(optional, cases))
    p.draft.declare(name, f"uint {name}(uint a, uint b, int n) {{\nswitch ({chooser}) {{\n{body}\n}}\nreturn a;\n}}")
    lines, inner = [], p.but(nesting=2)
    for number in range(p.dice.choice([1, 12, 12, 70])):
        n = indices.below(inner, 66) if number == 0 and p.chance(0.5) else p.dice.randrange(66)
        lines.append(optional(f"t = {name}(t, {p.dice.choice(['t + 1', 'u', 7])}, {n});"))
    start = f"uint t = {values.value(p, UINT, 0)}, u = {values.value(p, UINT, 0)};"
    return "\n".join(["{", start, *lines, values.accumulate(p, "(t + u)", UINT), "}"])


@statement(MANY_CALLS, 30, fits=lambda p: is_first(p, MANY_CALLS) and p.scope.is_kernel)
def call_built_in_often(p: Place) -> str:
    """It stays a function, except where it has a literal or an image to look at."""
    inner = p.inside(is_loose=True, jumps=(), nesting=2)
    image, sampler = images.new_image(inner, "read_only", (17, 5)), images.sampler(p, images.EDGE | images.NEAREST)
    calls = p.pick(
        ["pow(t, 2.0f)", "pow(t, 0.3f)"],
        ["pow(t, t)", "pow(t, 3.0f)", "pown(t, 3)"],
        [f"(float)read_image{image.suffix}({image.name}, {sampler}, (float2)(t, t)).x"],
    )
    steps = " ".join(f"t = fmin(fabs({p.dice.choice(calls)}), 9.0f) + 0.25f;" for _ in range(45))
    text = f"{{ float t = {ids.item_number(p)} % 16;\n{steps}\n{values.accumulate(inner, 't', FLOAT)} }}"
    return control.loosely(p, text)


@statement(MANY_BARRIERS, 30, fits=lambda p: is_first(p, MANY_BARRIERS) and sharing.has_room(p))
def skip_many_barriers(p: Place) -> str:
    array, lid, items = sharing.new_local(p, UINT, p.range.group_items).name, ids.local_number(p), ids.group_items(p)
    wait, lines = sharing.barrier(p), []
    for _ in range(p.dice.randint(3, 6)):
        exchange = f"{array}[{lid}] = t; {wait} t = t * 3 + {array}[({lid} + 1) % {items}]; {wait}"
        lines.append(optional(f"if ({indices.uniform_condition(p)}) {{ {exchange} }}"))
    return "\n".join([f"{{ uint t = {values.value(p, UINT, 0)};", *lines, values.accumulate(p, "t", UINT), "}"])


@statement(WIDE_INTEGERS, 10, fits=lambda p: STREAMING not in p.draft.enabled)
def use_wide_integers(p: Place) -> str:
    """No vector holds them, or only a packed one."""
    wide, odd, pair = "unsigned _BitInt(128)", f"unsigned _BitInt({p.pick(24, 40, 96, 128)})", ULONG.wide(2)
    origin = new_buffer(p, "in", pair, "global const").address(indices.within(p, indices.index(p), 300), 1)
    target = new_buffer(p, "out", pair).address(stores.owner(p), 1)
    twice = p.draft.name("g_twice")
    p.draft.declare(twice, f"{p.pick('', '__attribute__((noinline))')} {odd} {twice}({odd} a) {{ return a * 2 + 1; }}")
    return (
        f"{{ {wide} t[3] = {{1, 2, {values.value(p, UINT, 0)}}};\n"
        f"if ({indices.condition(p)}) t[{indices.below(p, 3)}] = *(global const {wide} *){origin};\n"
        f"{odd} u = {twice}(t[{indices.below(p, 3)}] >> {p.dice.randrange(100)}) * ({odd})(uint){indices.index(p)};\n"
        f"*(global {wide} *){target} = t[0] + (u > 5 ? u : t[1]); }}"
    )


@statement(LONG_STRIDES, 1, fits=lambda p: STREAMING not in p.draft.enabled)
def read_at_long_sum(p: Place) -> str:
    """An index with more terms than an address is taken apart into."""
    inner = p.but(nesting=2)
    terms = [ids.hidden(p, p.dice.randrange(3), UINT) for _ in range(18)]
    terms[0] = (ids.some_id(inner).cast(ULONG).apply("<<", ids.hidden(p, 40, UINT))).cast(UINT).known(0, 0)
    while len(terms) > 1:
        first = 0 if p.pick(True, None) else len(terms) - 2
        terms = [*terms[:first], *terms[first + 2 :], terms[first] + terms[first + 1]]
    at = terms[0] + indices.within(inner, ids.some_id(inner), 500)
    return values.accumulate(p, loads.input_for(p, UINT).at(at, UINT), UINT)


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
