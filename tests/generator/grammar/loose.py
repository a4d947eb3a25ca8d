"""Values that OpenCL leaves open, but that must be the same in all variants at one instruction level."""

from . import control, ids, indices, stores, values
from .control import LOOSE
from .draft import Place, feature, source, statement
from .kinds import DOUBLE, FLOAT, HALF, INT, LONG, Type

DIVISION = feature("undefined-division", 0.04)
CONVERSIONS = feature("overflowing-conversions", 0.04)
ZEROS = feature("signed-zeros", 0.03)
OPEN = (LOOSE, DIVISION, CONVERSIONS, ZEROS, values.RELAXED)

UNARY = (
    "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atanh", "atanpi", "cbrt", "cos", "cosh", "cospi",
    "degrees", "erf", "erfc", "exp", "exp2", "exp10", "expm1", "lgamma", "log", "log2", "log10", "log1p", "radians",
    "rsqrt", "sign", "sin", "sinh", "sinpi", "sqrt", "tan", "tanh", "tanpi", "tgamma",
)  # fmt: skip
BINARY = ("atan2", "atan2pi", "fmod", "hypot", "maxmag", "minmag", "nextafter", "pow", "powr", "remainder", "step")
FAST = ("cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt", "sin", "sqrt", "tan")


def is_open(p: Place) -> bool:
    return p.is_loose and p.nesting < 2


def real_like(p: Place, type: Type) -> Type:
    return type if type.is_real else p.pick(FLOAT, FLOAT, DOUBLE, HALF).wide(type.width)


def operand(p: Place, type: Type) -> str:
    """The second tier knows many of them, and folds what the first computes."""
    if p.chance(0.4):
        known = ids.uniform(p, p.dice.choice([0, 1, -1, 3, -200, 70000, INT.low, INT.high]))
        factor = values.spell(type, p.dice.choice([1.0, -1.5, -0.0, 40000.0]) if type.is_real else 1)
        return values.wrapping(values.convert(p, known.text, known.type, type), "*", factor, type)
    return values.value(p.nested(), type, p.dice.randint(0, 1))


def loose_block(p: Place) -> str:
    inner = p.inside(is_loose=True, jumps=())
    body = control.block(inner)
    pragma = p.dice.choice(["OPENCL FP_CONTRACT ON", "clang fp contract(fast)"])
    return control.loosely(p, body.replace("{", f"{{\n#pragma {pragma}\n", 1))


for name in OPEN:
    statement(name, 4, fits=lambda p: p.scope.is_kernel and p.depth < 3)(loose_block)


def math(p: Place, type: Type) -> str:
    real = real_like(p, type)
    real = real if real.width <= 4 else real.scalar
    real = real.wide(p.dice.choice([2, 3])) if p.chance(0.05) else real
    a, b, whole = operand(p, real), operand(p, real), INT.wide(real.width)
    text = p.pick(
        *[lambda: f"{p.dice.choice(UNARY)}({a})"] * 3,
        lambda: f"{p.dice.choice(BINARY)}({a}, {b})",
        real.base == "float" and (lambda: f"{p.pick('native', 'half')}_{p.dice.choice(FAST)}({a})"),
        real.base == "float" and (lambda: f"{p.pick('native', 'half')}_{p.pick('divide', 'powr')}({a}, {b})"),
        lambda: f"{p.pick('mad', 'fma', 'mix')}({a}, {b}, {operand(p, real)})",
        lambda: f"({a} * {b} {p.dice.choice('+-')} {operand(p, real)})",
        lambda: f"({operand(p, real)} {p.dice.choice('+-')} {a} * {b})",
        lambda: f"({a} / {p.pick(values.literal(p, real), values.spell(real, 0.0))})",
        lambda: f"pow({a}, {values.spell(real, p.dice.randint(-6, 12) / 2)})",
        lambda: f"{p.pick('pown', 'rootn', 'ldexp')}({a}, {operand(p, whole)})",
        lambda: f"({real})({p.pick('dot', 'distance')}({a}, {b}))",
        f"normalize({a})",
        lambda: values.chosen(indices.condition(p.nested()), f"({a} + {b})", f"({real})(NAN)", real),
    )
    return values.convert(p, text, real, type)


source(LOOSE, 6, fits=is_open)(math)
source(values.RELAXED, 6, fits=is_open)(math)


@statement(LOOSE, 1, fits=is_open, loose=True)
def math_with_two_results(p: Place) -> str:
    real, name = real_like(p, values.some_type(p).scalar), p.draft.name("t")
    function, second = p.pick(("sincos", real), ("modf", real), ("fract", real), ("frexp", INT), ("lgamma_r", INT))
    first = values.accumulate(p, f"{function}({operand(p, real)}, &{name})", real)
    return f"{{ {second} {name}; {first} {values.accumulate(p, name, second)} }}"


def undefined_quotient(p: Place, type: Type) -> str:
    def extreme(*numbers: int) -> str:
        if type.is_vector or p.chance(0.2):
            return values.value(p.nested(), type, 0)
        return f"({type}){ids.uniform(p, p.dice.choice(numbers))}"

    return values.narrowed(f"{extreme(type.low, type.low, 7)} {p.dice.choice('/%')} {extreme(-1, -1, 0)}", type)


@source(DIVISION, 6, fits=is_open)
def from_quotient(p: Place, type: Type) -> str:
    whole = p.pick(INT, LONG, not type.is_real and type)
    return values.convert(p, undefined_quotient(p, whole), whole, type)


@source(CONVERSIONS, 6, fits=is_open)
def from_conversion(p: Place, type: Type) -> str:
    real, whole = real_like(p, type), type.signed if type.is_real else type
    text = f"convert_{whole}{p.pick('', '_rte', '_rtn')}({operand(p, real)})"
    if whole.is_vector and p.chance(0.3):
        text = f"__builtin_convertvector({operand(p, real)}, {whole})"
    return values.convert(p, text if whole.is_vector or p.chance(0.3) else f"({whole}){operand(p, real)}", whole, type)


@source(ZEROS, 6, fits=is_open)
def from_zeros(p: Place, type: Type) -> str:
    real = real_like(p, type)
    a, b = (p.pick(lambda: operand(p, real), values.spell(real, 0.0), values.spell(real, -0.0)) for _ in range(2))
    one = values.spell(real, 1.0)
    text = p.pick(f"fmin({a}, {b})", f"fmax({a}, {b})", f"clamp({a}, {values.spell(real, 0.0)}, {one})")
    return values.convert(p, f"({one} / {text})", real, type)


@statement(DIVISION, 2, fits=is_open, loose=True)
def branch_on_quotient(p: Place) -> str:
    type, name = p.pick(INT, INT, LONG), p.draft.name("t")
    test = f"{name} {p.pick(*indices.RELATIONS)} ({type}){indices.index(p, 1)}"
    return f"{{ const {type} {name} = {undefined_quotient(p, type)}; if ({test}) {{ {stores.store(p)} }} }}"
