"""Expressions of any type, whose results OpenCL defines. None has an effect, and each has just the type asked for."""

import math

from . import indices
from .draft import ALWAYS, SOURCES, Place, Variable, feature, source
from .ids import CHANGING
from .intervals import literal as integer_literal
from .kinds import FLOAT, HALF, INT, UINT, ULONG, WIDTHS, Type
from .marks import replaceable

BUILT_INS = feature("built-ins", 0.25)
RELAXED = feature("relaxed-math", 0.02)
VOLATILE = feature("volatile", 0.05)
DIMENSIONS = feature("any-dimension", 0.02)
COMPONENTS = "0123456789abcdef"


def some_type(p: Place) -> Type:
    """Under relaxed math, no result of a floating-point type is exact."""
    type = p.dice.choice(p.draft.types)
    return type.unsigned if type.is_real and RELAXED in p.draft.enabled and not p.is_loose else type


def number(p: Place, type: Type) -> float:
    """Of one component. Many are at an edge."""
    if type.is_real:
        tiny, huge = {16: (2.0**-24, 65504.0), 32: (2.0**-149, 2.0**127), 64: (2.0**-1074, 2.0**1023)}[type.bits]
        edges = [0.0, -0.0, tiny, huge, -huge, math.inf, -math.inf]
        return p.dice.choice(edges) if p.chance(0.15) else p.dice.randint(-40, 40) / p.dice.choice([1, 2, 8, 64])
    power = 1 << p.dice.randrange(type.bits)
    edges = [0, -1, type.low, type.high, power, power - 1, p.dice.getrandbits(type.bits)]
    return type.wrap(p.dice.choice(edges) if p.chance(0.5) else indices.small(p))


def spell(type: Type, value: float) -> str:
    if not type.is_real:
        return f"({type}){integer_literal(value)}" if not type.is_vector else f"({type})({spell(type.scalar, value)})"
    text = repr(float(value)) + "f" * (type.bits < 64) if math.isfinite(value) else "-" * (value < 0) + "INFINITY"
    return f"({type})({spell(type.scalar, value) if type.is_vector else text})"


def literal(p: Place, type: Type) -> str:
    if type.is_vector and p.chance(0.6):
        return f"({type})({', '.join(literal(p, type.scalar) for _ in range(type.width))})"
    return spell(type, number(p, type))


def encoded(p: Place, type: Type) -> bytes:
    return b"".join(type.encode(number(p, type)) for _ in range(type.size // type.scalar.size))


def argument(p: Place, type: Type) -> str:
    def declare() -> str:
        first, changes = encoded(p, type), p.draft.uses(CHANGING, 0.5)
        return p.draft.argument(
            "a", type, ["v" + (encoded(p, type) if changes else first).hex() for _ in p.draft.ranges]
        )

    return p.draft.some(("argument", type), declare)


def variable(p: Place, type: Type, is_written: bool = False) -> str:
    sees_all = p.is_loose and not is_written
    found = [v for v in p.scope.variables if v.type == type and (sees_all or v.is_loose == p.is_loose)]
    if not found or p.chance(0.3 / len(found)):
        name, start = p.draft.name("v"), p.start()
        first = literal(p, type) if p.chance(0.4) else value(start, type, 0)
        qualifier = "volatile " * p.draft.uses(VOLATILE, 0.3)
        found = [Variable(p.draft.declare(name, f"{qualifier}{type} {name} = {first};"), type, p.is_loose)]
        p.scope.variables += found
    chosen = p.dice.choice(found)
    if is_written:
        p.scope.assigned.add(chosen.name)
    return chosen.name


# ---- Conversions ----


def swizzle(p: Place, text: str, type: Type, width: int) -> str:
    return f"({text}).s" + "".join(p.dice.choice(COMPONENTS[: type.width]) for _ in range(width))


def real_to_integer(p: Place, text: str, old: Type, new: Type) -> str:
    if new.is_vector or RELAXED in p.draft.enabled or p.chance(0.4):
        return f"convert_{new}_sat{p.pick('', '', '_rte', '_rtp', '_rtn')}({text})"
    limit = spell(old, float(min(new.high, 60000 if old == HALF else 2 ** (new.bits - 1) * 1.5) // 128 * 128 or 127))
    return p.pick(
        chosen(f"isnan({text})", f"({new})5", f"({new})as_{old.unsigned}({text})", new),
        chosen(f"fabs({text}) < {limit}", f"({new}){'fabs' * (not new.is_signed)}({text})", f"({new})7", new),
    )


def convert(p: Place, text: str, old: Type, new: Type) -> str:
    if old.width != new.width:
        if not old.is_vector:
            return f"({new})({convert(p, text, old, new.scalar)})"
        if not old.is_real and not new.is_vector and old.size <= 8 and old.width != 3 and p.chance(0.5):
            whole = Type({2: "ushort", 4: "uint", 8: "ulong"}[old.size])
            return convert(p, f"as_{whole}({text})", whole, new)
        return convert(p, swizzle(p, text, old, new.width), old.wide(new.width), new)
    if old == new:
        return text
    if old.is_real and not new.is_real:
        return real_to_integer(p, text, old, new)
    if not new.is_real and p.chance(0.1):
        return f"convert_{new}_sat({text})"
    return f"convert_{new}({text})" if new.is_vector else f"({new}){text}"


def wrapping(a: str, symbol: str, b: str, type: Type) -> str:
    """Signed overflow is undefined."""
    if type.is_real:
        return f"({a} {symbol} {b})"
    if not type.is_vector:
        wide = UINT if type.bits <= 32 else ULONG
        return f"({a} {symbol} {b})" if type == wide else f"({type})(({wide}){a} {symbol} ({wide}){b})"
    if not type.is_signed:
        return f"({a} {symbol} {b})"
    return f"as_{type}(as_{type.unsigned}({a}) {symbol} as_{type.unsigned}({b}))"


def mixed(terms: list[str], type: Type) -> str:
    """It changes if any term does, or if two change places."""
    text, *rest = terms
    for term in rest:
        text = wrapping(wrapping(text, "*", spell(type, 0.5 if type.is_real else 3), type), "+", term, type)
    return text


# ---- Operations ----


def narrowed(text: str, type: Type) -> str:
    return f"({type})({text})" if type.bits < 32 and not type.is_vector else f"({text})"


def division(p: Place, a: str, b: str, type: Type) -> str:
    symbol, one = p.dice.choice("/%"), spell(type, 1)
    if p.chance(0.3):
        divisor = type.wrap(number(p, type))
        return narrowed(f"{a} {symbol} {spell(type, 7 if divisor in (0, -1) else divisor)}", type)
    a = f"({a} | {one})" if type.is_signed else a
    if type.is_vector or p.chance(0.6):
        return narrowed(f"{a} {symbol} ({b} | {one})", type)
    return narrowed(f"{b} ? {a} {symbol} {b} : {one}", type)


def integer_call(p: Place, a: str, b: str, c: str, type: Type) -> str:
    unsigned = type.unsigned
    return p.pick(
        lambda: f"{p.pick('min', 'max', 'add_sat', 'sub_sat', 'hadd', 'rhadd', 'mul_hi', 'rotate')}({a}, {b})",
        lambda: f"{p.pick('mad_sat', 'mad_hi', 'bitselect')}({a}, {b}, {c})",
        lambda: f"{p.pick('popcount', 'clz', p.draft.needs_version_2 and 'ctz')}({a})",
        f"as_{type}(abs({a}))",
        f"as_{type}(abs_diff({a}, {b}))",
        f"clamp({a}, min({b}, {c}), max({b}, {c}))",
        f"select({a}, {b}, as_{unsigned}({c}))",
    )


def integer_operation(p: Place, type: Type, depth: int) -> str:
    a, b = value(p, type, depth), value(p, type, p.dice.randint(0, depth))
    if p.draft.uses(BUILT_INS, 0.5):
        return integer_call(p, a, b, value(p, type, 0), type)
    count = spell(type, p.dice.choice([8, 16, 24, p.dice.randrange(type.bits)]) % type.bits)
    return p.pick(
        *[lambda: wrapping(a, p.pick("+", "+", "-", "*"), b, type)] * 4,
        lambda: narrowed(f"{a} {p.pick('^', '^', '&', '|')} {b}", type),
        lambda: narrowed(f"{a} >> {p.pick(count, count, b)}", type),
        lambda: wrapping(a, "<<", p.pick(count, b), type),
        lambda: division(p, a, b, type),
        lambda: narrowed(f"~{a}", type),
        lambda: f"{p.pick('min', 'max')}({a}, {b})",
        not type.is_vector and f"({type})(({a} > {b}) - ({a} < {b}))",
    )


def real_call(p: Place, a: str, b: str, type: Type) -> str:
    return p.pick(
        lambda: f"{p.pick('fabs', 'floor', 'ceil', 'trunc', 'rint', 'round', 'logb')}({a})",
        f"sqrt(fabs({a}))",
        # Either zero may come of two that differ in sign.
        lambda: f"({p.pick('fmin', 'fmax')}({a}, {b}) + {spell(type, 0.0)})",
        lambda: f"{p.pick('fmod', 'fdim')}({a}, {b})",
        f"copysign({a}, fmax({b}, {spell(type, -9.0)}))",
        type.bits > 16 and (lambda: f"fma({a}, {b}, {value(p, type, 0)})"),
        not type.is_vector and (lambda: f"ldexp({a}, {value(p, INT, 0)} % 200)"),
    )


def real_operation(p: Place, type: Type, depth: int) -> str:
    a, b = value(p, type, depth), value(p, type, p.dice.randint(0, depth))
    if p.draft.uses(BUILT_INS, 0.5):
        return real_call(p, a, b, type)
    return p.pick(*[f"({a} {symbol} {b})" for symbol in "++--**/"], f"(-{a})")


def vector_operation(p: Place, type: Type, depth: int) -> str:
    def operand(of: Type = type) -> str:
        return value(p, of, depth)

    other = Type(p.dice.choice(["uchar", "ushort", "uint", "ulong"]))
    width = type.size // other.size
    return p.pick(
        lambda: swizzle(p, operand(), type, type.width),
        lambda: f"({type})({', '.join(value(p, type.scalar, 0) for _ in range(type.width))})",
        type.width in (4, 8, 16) and (lambda: f"({type})(({operand()}).odd, ({operand()}).lo)"),
        lambda: f"({operand()} {p.pick(*indices.RELATIONS)} {operand()} ? {operand()} : {operand()})",
        type.width != 3 and (lambda: f"shuffle({operand()}, {operand(type.unsigned)})"),
        not type.is_real
        and 3 not in (width, type.width)
        and width in (1, *WIDTHS)
        and (lambda: f"as_{type}({operand(other.wide(width))})"),
    )


def test(p: Place) -> str:
    type = some_type(p)
    if type.is_vector and p.chance(0.3):
        return f"{p.pick('any', 'all')}({value(p, type, 0)} {p.pick(*indices.RELATIONS)} {value(p, type, 0)})"
    type = type.scalar
    a = value(p, type, 0)
    if type.is_real:
        classes = p.pick("isnan", "isinf", "isfinite", "isnormal")
        return p.pick(*[lambda: f"({a} {p.pick(*indices.RELATIONS)} {value(p, type, 0)})"] * 3, f"{classes}({a})")
    return p.pick(
        lambda: f"({a} {p.pick(*indices.RELATIONS)} {value(p, type, 0)})",
        f"(({a} & {1 << p.dice.randrange(4)}) != 0)",
        f"({a} % {p.dice.choice([2, 3, 5, 29])} == 0)",
    )


@source(ALWAYS, 1.5)
def from_index(p: Place, type: Type) -> str:
    i = indices.index(p, p.dice.randint(0, 3 - min(p.nesting, 2)))
    return convert(p, i.text, i.type, type)


@source(DIMENSIONS, 2, fits=lambda p: p.nesting < 2)
def from_any_dimension(p: Place, type: Type) -> str:
    """It may be computed, and lie beyond those of the range."""
    query = p.pick("global_id", "global_size", "global_offset", "local_id", "local_size", "group_id", "num_groups")
    return convert(p, f"get_{query}({indices.below(p.nested(), 5)})", ULONG, type)


@source(ALWAYS, 2, fits=lambda p: not p.is_start)
def from_variable(p: Place, type: Type) -> str:
    old = type if p.chance(0.6) else some_type(p)
    return convert(p, variable(p, old), old, type)


@source(ALWAYS, 0.5)
def from_constant(p: Place, type: Type) -> str:
    return p.pick(lambda: literal(p, type), lambda: argument(p, type))


def value(p: Place, type: Type, depth: int = 2) -> str:
    if depth == 0 or p.chance(0.25):
        text = p.produce(SOURCES, type)
    else:
        old = some_type(p)
        text = p.pick(
            *[lambda: (real_operation if type.is_real else integer_operation)(p, type, depth - 1)] * 6,
            *[type.is_vector and (lambda: vector_operation(p, type, depth - 1))] * 3,
            lambda: convert(p, value(p, old, depth - 1), old, type),
            lambda: chosen(indices.condition(p), value(p, type, depth - 1), value(p, type, depth - 1), type),
        )
    return replaceable(text, spell(type, 3.0 if type.is_real else 3))


def chosen(condition: str, a: str, b: str, type: Type) -> str:
    return narrowed(f"{condition} ? {a} : {b}", type)


def accumulate(p: Place, text: str, type: Type) -> str:
    """A statement after which the value counts towards the results."""
    name = variable(p, type, is_written=True)
    return f"{name} = {text if p.chance(0.2) else mixed([name, text], type)};"


def whole_real(p: Place, type: Type = FLOAT) -> str:
    """Sums of these are exact, and so do not depend on their order."""
    return f"({type})({value(p, UINT, 1)} & 3)"
