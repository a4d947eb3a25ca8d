"""Images. What needs scaling or filtering is loose; the rest is exact."""

from dataclasses import dataclass

from . import control, ids, indices, values
from .buffers import STREAMING
from .draft import Place, feature, source, statement
from .kinds import CHAR, FLOAT, HALF, INT, SHORT, UCHAR, UINT, USHORT, Type
from .program import Memory

IMAGES = feature("images", 0.06)

# The numbers are those of the OpenCL headers.
SHAPES = {1: 0x10F4, 2: 0x10F1, 3: 0x10F2}
ORDERS = {0x10B0: 1, 0x10B2: 2, 0x10B3: 2, 0x10B5: 4}
BGRA = 0x10B6
EXACT = {
    0x10D7: CHAR,
    0x10D8: SHORT,
    0x10D9: INT,
    0x10DA: UCHAR,
    0x10DB: USHORT,
    0x10DC: UINT,
    0x10DD: HALF,
    0x10DE: FLOAT,
}
NORMALISED = {0x10D0: CHAR, 0x10D1: SHORT, 0x10D2: UCHAR, 0x10D3: USHORT}
EDGE, BORDER, REPEAT, MIRROR, UNIT_COORDINATES, NEAREST, LINEAR = 2, 4, 6, 8, 1, 0x10, 0x20


@dataclass(frozen=True)
class Image:
    name: str
    size: tuple[int, ...]
    pixel: Type

    @property
    def suffix(self) -> str:
        return {"float": "f", "int": "i", "uint": "ui"}[self.pixel.base]

    def position(self, coordinates: list[str], type: Type) -> str:
        parts = [f"({type}){c}" for c in coordinates] + [f"({type})0"] * (len(coordinates) == 3)
        return f"({type.wide(len(parts))})({', '.join(parts)})"


def new_image(p: Place, access: str, size: tuple[int, ...]) -> Image:
    formats = EXACT | NORMALISED if p.is_loose else EXACT
    has_reals = p.is_loose or values.RELAXED not in p.draft.enabled
    channel = p.dice.choice([number for number, type in formats.items() if has_reals or not type.is_real])
    element = formats[channel]
    order = p.dice.choice([*ORDERS, *[0x10B5] * 2, *[BGRA] * (element.size == 1)])
    pixel = FLOAT if element.is_real or channel in NORMALISED else INT if element.is_signed else UINT
    pixel_bytes = element.size * ORDERS.get(order, 4)
    pitch = (size[0] + p.dice.choice([0, 0, 3]) * (len(size) > 1)) * pixel_bytes
    width, height, depth = (*size, 1, 1)[:3]
    name = p.draft.name("memory")
    settings = {"kind": "image", "salt": p.draft.names, "check": "loose" if p.is_loose else "exact"}
    settings |= {"image": SHAPES[len(size)], "order": order, "channel": channel}
    settings |= {"width": width, "height": height, "depth": depth, "pitch": pitch}
    p.draft.memories[name] = Memory(element, settings, pitch * height * depth, pixel_bytes)
    return Image(p.draft.argument("image", f"{access} image{len(size)}d_t", f"m<{name}>"), size, pixel.wide(4))


def sampler(p: Place, bits: int) -> str:
    name = p.draft.name("g_sampler")
    if p.chance(0.5):
        return p.draft.argument("sampler", "sampler_t", f"s{bits}")
    return p.draft.declare(name, f"constant sampler_t {name} = {bits};")


def new_source(p: Place) -> Image:
    size = [p.pick(p.range.size[0] % 1000 + 1, 1, 17, 64, 100), p.pick(1, 5, 16, 40), p.pick(2, 5)]
    return new_image(p, "read_only", tuple(size[: p.pick(1, 2, 2, 2, 3)]))


def filtered(p: Place, image: Image, near: list[str]) -> str:
    """Coordinates stay finite, and linear filters are for reals only."""
    mode = p.pick(EDGE, BORDER, REPEAT | UNIT_COORDINATES, MIRROR | UNIT_COORDINATES, EDGE | UNIT_COORDINATES)
    scales = [p.pick(1.0, 0.75, 1.5) / (size if mode & UNIT_COORDINATES else 1) for size in image.size]
    at = image.position([f"((float){i} * {scale}f + 0.25f)" for i, scale in zip(near, scales, strict=True)], FLOAT)
    return f"{sampler(p, mode | (LINEAR if image.pixel.is_real and p.chance(0.7) else NEAREST))}, {at}"


@source(IMAGES, 4, fits=lambda p: p.nesting == 0)
def from_image(p: Place, type: Type) -> str:
    image, inner = p.draft.some(("image", p.is_loose), lambda: new_source(p), 0.7), p.nested()
    near = [
        str(indices.near_zero(inner, indices.index(inner, 1)).cast(SHORT if p.chance(0.1) else INT)) for _ in image.size
    ]
    edges = p.pick(EDGE, BORDER) | NEAREST
    at = p.pick(
        lambda: image.position([indices.below(inner, size) for size in image.size], INT),
        lambda: f"{sampler(p, edges)}, {image.position(near, INT)}",
        values.RELAXED not in p.draft.enabled
        and (lambda: f"{sampler(p, edges)}, {image.position([f'((short){i} + 0.5f)' for i in near], FLOAT)}"),
        *[p.is_loose and (lambda: filtered(inner, image, [f"(short){i}" for i in near]))] * 3,
    )
    return values.convert(p, f"read_image{image.suffix}({image.name}, {at})", image.pixel, type)


@statement(IMAGES, 2, fits=lambda p: STREAMING not in p.draft.enabled, loose=True)
def write_pixel(p: Place) -> str:
    order = p.dice.sample(range(p.range.dimensions), p.range.dimensions) if p.chance(0.2) else range(p.range.dimensions)
    # An image of three dimensions has two slices or more.
    size = tuple(max(p.draft.limits[d], 2) for d in order)
    image = new_image(p, "write_only", size)
    at = image.position([ids.global_id(p, d) for d in order], INT)
    return f"write_image{image.suffix}({image.name}, {at}, {values.value(p, image.pixel, 1)});"


@statement(IMAGES, 1.5, fits=lambda p: p.scope.is_kernel and p.depth < 3)
def filter_loosely(p: Place) -> str:
    inner = p.inside(is_loose=True, jumps=())
    type = FLOAT.wide(p.pick(1, 4))
    return control.loosely(p, values.accumulate(inner, from_image(inner, type), type))
