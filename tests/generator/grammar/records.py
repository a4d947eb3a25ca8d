"""Structs and unions, and access to the parts of any element."""

from . import indices, values
from .draft import Array, Place, feature, source
from .ids import CHANGING
from .kinds import INTEGERS, UCHAR, Field, Record, Type, leaves, round_up

RECORDS = feature("structs", 0.25)
UNIONS = feature("unions", 0.06)
ARGUMENTS = feature("struct-arguments", 0.06)


def declared(p: Place, fields: list[tuple[Type, int]], **options: bool) -> Record:
    record = Record(p.draft.name("g_Record"), tuple(Field(f"f{i}", *f) for i, f in enumerate(fields)), **options)
    p.draft.declare(record.name, record.definition())
    return record


def new_struct(p: Place, has_reals: bool = True, longest: int = 4) -> Record:
    def field_type() -> Type:
        type = p.pick(lambda: values.some_type(p), lambda: p.dice.choice(INTEGERS), lambda: p.dice.choice(INTEGERS[:4]))
        type = type.scalar if type.size > 16 or type.width == 3 else type
        return type if has_reals or not type.is_real else type.unsigned

    common = p.chance(0.5) and field_type()
    fields = [(common or field_type(), p.pick(0, 0, 0, 2, longest)) for _ in range(p.dice.randint(2, 6))]
    return declared(p, fields, is_packed=p.chance(0.2))


def new_union(p: Place) -> Record:
    size, types = p.pick(8, 8, 16, 24, 64), p.dice.sample(INTEGERS, p.dice.randint(2, 3))
    return declared(p, [(type, size // type.size) for type in types], is_union=True)


def some_element(p: Place, has_reals: bool = True) -> Type | Record:
    """Reals need initialisers; as random bytes they could be signalling NaNs."""
    if p.draft.uses(UNIONS, 0.6):
        return p.draft.some("union", lambda: new_union(p))
    if p.draft.uses(RECORDS, 0.6):
        return p.draft.some(("struct", has_reals), lambda: new_struct(p, has_reals))
    return values.some_type(p)


def part(p: Place, text: str, element: Type | Record) -> tuple[str, Type]:
    """An lvalue within the element, and its type."""
    if isinstance(element, Record):
        field = p.dice.choice(element.fields)
        text, element = f"{text}.{field.name}", field.type
        if field.count:
            text += f"[{indices.below(p.nested(), field.count)}]"
    if element.is_vector and p.chance(0.4):
        return values.swizzle(p, text, element, 1), element.scalar
    return text, element


def neighbours(p: Place, text: str, element: Type | Record) -> list[tuple[str, Type]]:
    """Some parts that lie side by side."""
    found = leaves(element)
    if isinstance(element, Type) and element.is_vector:
        found = [(f".s{component}", element.scalar) for component in values.COMPONENTS[: element.width]]
    first = p.dice.randrange(len(found)) * p.chance(0.7)
    return [(text + path, type) for path, type in found[first : first + p.dice.choice([2, 2, 3, 4, 4, 8])]]


def read(p: Place, text: str, element: Type | Record, type: Type) -> str:
    """A value made from one or several parts of the element."""
    parts = [part(p, text, element)] if p.chance(0.4) else neighbours(p, text, element)
    if isinstance(element, Type) and element.width == type.width:
        parts = [(text, element)]
    return values.mixed([values.convert(p, *found, type) for found in parts], type)


def item(p: Place, array: Array) -> str:
    return f"{array.name}[{indices.below(p.nested(), array.count)}]"


def write(p: Place, text: str, element: Type | Record) -> str:
    parts = [part(p, text, element)] if p.chance(0.6) else neighbours(p, text, element)
    return " ".join(f"{target} = {values.value(p, type, 1 if len(parts) < 3 else 0)};" for target, type in parts)


def initialiser(p: Place, element: Type | Record) -> str:
    if isinstance(element, Type):
        return values.literal(p, element)
    fields = [[values.literal(p, field.type) for _ in range(field.count or 1)] for field in element.stored]
    pairs = zip(fields, element.stored, strict=True)
    return "{" + ", ".join("{" + ", ".join(items) + "}" if field.count else items[0] for items, field in pairs) + "}"


def encoded(p: Place, record: Record) -> bytes:
    data = b""
    for field, offset in zip(record.stored, record.offsets, strict=True):
        data = data.ljust(offset, b"\0") + b"".join(values.encoded(p, field.type) for _ in range(field.count or 1))
    return data.ljust(round_up(len(data), record.alignment), b"\0")


@source(ARGUMENTS, 2)
def from_struct_argument(p: Place, type: Type) -> str:
    def declare() -> tuple[str, Record]:
        record = p.pick(lambda: new_struct(p, longest=9), lambda: declared(p, [(UCHAR, p.dice.randint(1, 24))]))
        first, other = encoded(p, record), encoded(p, record)
        # Only some of its fields change.
        kept = p.dice.choice(record.offsets) if p.draft.uses(CHANGING) else record.size
        versions = ["v" + data.hex() for data in (first, first[:kept] + other[kept:])]
        return p.draft.argument("s", record, [p.dice.choice(versions) for _ in p.draft.ranges]), record

    return read(p, *p.draft.some("struct argument", declare, 0.8), type)
