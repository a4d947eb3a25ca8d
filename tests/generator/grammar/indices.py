"""Indices and conditions. Most are made of ids, so that the vectoriser can find their shapes."""

from . import ids, values
from .draft import Place, feature
from .ids import uniform
from .intervals import Index, choice, literal, promoted
from .kinds import CHAR, INT, LONG, SHORT, UCHAR, UINT, ULONG, USHORT, WORDS
from .marks import replaceable

ONE_LANE = feature("one-lane-guards", 0.25)
RELATIONS = ("<", "<", "<=", ">", ">=", "==", "!=")
EDGES = (1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 31, 1 << 32, 1 << 32, 1 << 63, 1 << 64)


def small(p: Place) -> int:
    return p.dice.choice(
        [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 15, 16, 17, 24, 31, 32, 48, 63, 64, 100, 128, 255, 256]
    )


def cut(p: Place, i: Index) -> int:
    """A number that some work-items reach and others do not."""
    is_narrow = i.high - i.low < 1 << 20
    return p.pick(
        i.sample,
        i.sample + 1,
        i.sample // 16 * 16,
        i.sample | 7,
        is_narrow and i.low + p.dice.randrange(4),
        is_narrow and i.high - p.dice.randrange(4),
    )


def steady(p: Place, number: int) -> Index:
    """Something uniform, and often this number."""
    counters = [counter for counter in p.counters if counter.is_uniform]
    return p.pick(
        *[lambda: uniform(p, number, may_change=True)] * 4,
        lambda: ids.some_size(p),
        bool(counters) and (lambda: p.dice.choice(counters)),
        bool(counters) and (lambda: p.dice.choice(counters) * small(p)),
    )


def positive(i: Index) -> Index:
    return i if i.low > 0 else i.apply("max", 1) if i.high > 0 else literal(3)


def scattered(p: Place) -> Index:
    """It depends on data."""
    type = p.pick(UINT, UINT, INT, UCHAR, USHORT, CHAR, ULONG)
    return promoted(values.value(p.nested(), type, 0), type, type.low, type.high, 3)


def leaf(p: Place) -> Index:
    return p.pick(
        *[lambda: ids.some_id(p)] * 5,
        *[bool(p.counters) and (lambda: p.dice.choice(p.counters))] * 2,
        *[bool(p.scope.cursors) and (lambda: p.dice.choice(p.scope.cursors))] * 3,
        p.nesting < 2 and (lambda: scattered(p)),
    )


def affine(p: Place, i: Index, depth: int) -> Index:
    return p.pick(
        lambda: i + steady(p, small(p)),
        lambda: i - steady(p, small(p)),
        lambda: steady(p, cut(p, i)) - i,
        lambda: i * p.dice.choice([2, 2, 3, 4, 4, 5, 8, 16, -1, -2]),
        lambda: i * steady(p, small(p)),
        lambda: i.apply("<<", p.dice.randint(1, 5)),
        lambda: i + index(p, depth),
        lambda: i - index(p, depth),
        lambda: i * steady(p, small(p)) + index(p, depth),
        lambda: i.apply("^", -1),
    )


def piecewise(p: Place, i: Index, depth: int) -> Index:
    shift = p.dice.randint(1, 7)
    return p.pick(
        lambda: i // positive(steady(p, p.dice.choice([small(p), cut(p, i)]))),
        lambda: i % positive(steady(p, p.dice.choice([small(p), cut(p, i)]))),
        lambda: i.cast(i.type.signed).apply(p.dice.choice("/%"), uniform(p, -small(p)).cast(INT)),
        lambda: i.apply(">>", shift),
        lambda: i.apply(p.dice.choice(["<<", ">>"]), index(p, 0).apply("&", 3)),
        lambda: i.apply(p.dice.choice(["<<", ">>"]), uniform(p, shift)),
        lambda: i.apply("&", uniform(p, (1 << shift) - 1)),
        lambda: i.apply("&", steady(p, 1 << shift) - 1),
        lambda: i.apply("&", uniform(p, -1 << shift)),
        lambda: i.apply(p.dice.choice("&|^"), steady(p, p.dice.choice([small(p), 1 << shift]))),
        lambda: i.apply(p.dice.choice("&|^*"), index(p, depth)),
        lambda: i.apply(p.dice.choice("/%"), positive(index(p, depth))),
        lambda: uniform(p, small(p) * 9).apply(p.dice.choice("/%"), positive(i)),
    )


def magnitude(i: Index) -> Index:
    i = i.cast(i.type.signed)
    return Index(f"abs({i})", i.type.unsigned, 0, max(-i.low, i.high), abs(i.sample), i.is_uniform)


def saturated_difference(a: Index, b: Index) -> Index:
    a, b = a.cast(UINT), b.cast(UINT)
    return Index(f"sub_sat({a}, {b})", UINT, 0, a.high, max(a.sample - b.sample, 0), a.is_uniform and b.is_uniform)


def bordered(p: Place, i: Index, depth: int) -> Index:
    edge = steady(p, cut(p, i))
    return p.pick(
        lambda: i.apply(p.dice.choice(["min", "max"]), edge),
        lambda: i.apply(p.dice.choice(["min", "max"]), index(p, depth)),
        lambda: i.apply("min", edge * 2 - i),
        lambda: (edge * 2 - i).apply("max", i),
        lambda: magnitude(i - edge),
        lambda: saturated_difference(i, edge),
        lambda: saturated_difference(edge, i),
        lambda: choice(f"{i} >= {edge}", edge * 2 - i, i),
        lambda: choice(f"{i} < {edge}", i, i - edge),
        lambda: choice(comparison(p), i, p.pick(edge, i - 1, lambda: index(p, depth))),
    )


def wrapping(p: Place, i: Index) -> Index:
    """Some work-items cross the edge of a type."""
    edge = p.dice.choice(EDGES)
    wide = UINT if edge <= 1 << 32 else ULONG
    moved = i.cast(wide) + uniform(p, wide.wrap(edge - i.sample)).cast(wide)
    narrow = {7: CHAR, 8: UCHAR, 15: SHORT, 16: USHORT, 31: INT, 32: UINT, 63: LONG, 64: ULONG}[edge.bit_length() - 1]
    return moved.cast(narrow).cast(p.dice.choice([narrow, *WORDS]))


def through_real(p: Place, i: Index) -> Index:
    """As image kernels compute their coordinates."""
    i, step = i if max(-i.low, i.high) < 1 << 20 else i.cast(SHORT), p.dice.randint(0, 3)
    sign = p.dice.choice("+-")
    text = p.pick(f"floor((float){i} {sign} {step}.0f)", f"fmin((float){i} {sign} {step}.0f, 1e9f)")
    return i.cast(INT).apply(sign, step).named(f"(int){text}")


def index(p: Place, depth: int = 2) -> Index:
    if depth == 0 or p.chance(0.2):
        return leaf(p)
    i = index(p, depth - 1)
    return p.pick(
        *[lambda: affine(p, i, depth - 1)] * 4,
        *[lambda: piecewise(p, i, depth - 1)] * 3,
        *[lambda: bordered(p, i, depth - 1)] * 2,
        lambda: i.cast(p.dice.choice([*WORDS, *WORDS, UCHAR, SHORT])),
        lambda: wrapping(p, i),
        p.chance(0.3) and (lambda: through_real(p, i)),
    )


def near_zero(p: Place, i: Index) -> Index:
    return i if -100 < i.sample < 20000 else i - uniform(p, i.sample - p.dice.randrange(100))


def within(p: Place, i: Index, count: int) -> Index:
    """From 0 to count - 1."""
    if i.low >= 0 and i.high < count:
        return i
    if i.high - i.low < count and p.chance(0.8):
        return i - i.low
    i, bits = near_zero(p, i), count.bit_length() - 1
    end, whole = uniform(p, count), i.unsigned()
    return p.pick(
        *[lambda: whole % end] * 2,
        *[lambda: i.apply("&", uniform(p, (1 << bits) - 1))] * 2,
        lambda: whole.apply("min", end - 1),
        lambda: i.apply("max", 0).apply("min", end - 1),
        lambda: choice(f"{whole} < {end}", whole, literal(0)).known(0, count - 1),
        lambda: within(p, magnitude(i), count),
        i.low >= -count and i.high < 1 << 30 and (lambda: (i + end).known(0, i.high + count) % end),
        whole.high < 2 * count and (lambda: choice(f"{whole} >= {end}", whole - end, whole).known(0, count - 1)),
        bits > 0 and i.high >= INT.high and (lambda: (i.cast(UINT) * 1664525).apply(">>", 32 - bits)),
    )


def below(p: Place, count: int, depth: int = 1) -> Index:
    return p.pick(
        *[lambda: within(p, index(p, depth), count)] * 3,
        *[p.nesting < 2 and (lambda: within(p, scattered(p), count))] * 2,
        lambda: within(p, steady(p, p.dice.randrange(count)), count),
        lambda: literal(p.dice.randrange(count)),
    )


def bounds_test(p: Place, i: Index, count: int) -> str:
    end = uniform(p, count)
    return p.pick(
        f"{i.unsigned()} < {end}", i.low < 0 and f"{i} >= 0 && {i} < {end.cast(LONG if i.type == LONG else INT)}"
    )


def comparison(p: Place) -> str:
    i = index(p, p.dice.randint(0, 2))
    bound = steady(p, cut(p, i)) if p.chance(0.8) else index(p, 1)
    left, right = p.dice.sample([i, bound], 2)
    return f"({left} {p.pick(*RELATIONS)} {right})"


def few_lanes(p: Place) -> str:
    """The second tier knows which lanes pass."""
    i, period = p.pick(lambda: ids.local_id(p, 0), lambda: ids.some_id(p)), p.dice.choice([2, 4, 8, 16, 16, 32, 64])
    lane = p.pick(0, 0, 1, period - 1, lambda: p.dice.randrange(period))
    return p.pick(
        f"({i} == {min(lane, i.high)})", f"({i} % {period} == {lane})", f"({i} < {p.dice.choice([1, 2, 3, 4, 8])})"
    )


def uniform_condition(p: Place) -> str:
    """The whole group agrees on it."""
    number = small(p)
    # This one only looks as if it could differ within a group.
    disguised = ids.sees_groups(p) and (lambda: (ids.global_id(p, 0) - ids.local_id(p, 0)) % 3)
    return p.pick(
        disguised,
        lambda: f"({steady(p, number)} & {p.dice.choice([1, 2, 3, 5])})",
        lambda: f"({steady(p, number)} {p.dice.choice(RELATIONS)} {number + p.dice.randint(-1, 1)})",
    )


def condition(p: Place, depth: int = 1) -> str:
    if p.draft.uses(ONE_LANE, 0.5):
        return few_lanes(p)
    text = p.pick(
        *[lambda: comparison(p)] * 4,
        lambda: uniform_condition(p),
        *[p.nesting < 2 and (lambda: values.test(p.nested()))] * 3,
        *[depth > 0 and (lambda: f"({condition(p, 0)} {p.pick('&&', '||')} {condition(p, 0)})")] * 2,
        depth > 0 and (lambda: f"(!{condition(p, 0)} {p.pick('&', '|', '^', '==')} !{condition(p, 0)})"),
        depth > 0 and (lambda: f"({condition(p, 0)} ? !{condition(p, 0)} : !{condition(p, 0)})"),
    )
    return replaceable(str(text), "(1)")
