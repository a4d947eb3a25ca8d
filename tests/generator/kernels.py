"""Makes a random legal kernel, and a launch for it, from a seed.

Nothing in a kernel is undefined or races. A work-item writes its own eight words of `out`, reads `in` within bounds,
and shares local memory only between two barriers that the whole group reaches.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

IN_WORDS = 4096
MAX_GROUP = 256

HEADER = """
#pragma OPENCL FP_CONTRACT OFF
#define FROM(d) ((uint)(get_global_id(d) - get_global_offset(d)))
#define ITEMS ((uint)(get_global_size(0) * get_global_size(1) * get_global_size(2)))
#define ID (FROM(0) + (uint)get_global_size(0) * (FROM(1) + (uint)get_global_size(1) * FROM(2)))
#define TURNED_ID (FROM(1) + (uint)get_global_size(1) * (FROM(0) + (uint)get_global_size(0) * FROM(2)))
#define GROUP ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define LID ((uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2))))
typedef struct { uchar tag; ushort pair[2]; ulong wide; uint list[3]; } Record;
constant uint table[40] = {7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0, 4, 5, 2, 3, 5, 3, 6, 0, 2, 8, 7, 4, 7, 1, 3, 5, 2, 6,
                           6, 2, 4, 9, 7, 7, 5, 7, 99};
constant ulong wides[11] = {1ul << 40, 3, 5ul << 33, 7, 11ul << 50, 13, 17, 19ul << 31, 23, 29, ~0ul};
constant uchar bytes[70] = "the quick brown fox jumps over the lazy dog, and then it rests a bit.";
static uint quotient(int a, int b) { return b == 0 || (b == -1 && a == -2147483647 - 1) ? 1 : a / b; }
static uint rest(int a, int b) { return b == 0 || b == -1 ? 2 : a % b; }
static void mix_into(uint *target, uint value) { *target = *target * 31 + value; }
"""

# Each gives a work-item eight words of its own.
OUTPUT_LAYOUTS = ["ID * 8 + (k)", "(k) * ITEMS + ID", "(ITEMS - 1 - ID) * 8 + (k)", "(k) * ITEMS + TURNED_ID",
                  "(k) / 2 * 2 * ITEMS + ID * 2 + (k) % 2", "(size_t)(k) * ITEMS + (ITEMS - 1 - ID)",
                  "ID * 4099u % ITEMS * 8 + (k)"]  # fmt: skip
SHAPES = [((1,), (1,)), ((7,), (7,)), ((60,), (60,)), ((255,), (255,)), ((16, 16), (8, 8)), ((6, 10, 4), (3, 5, 2)),
          ((512,), (256,)), ((512,), (64,)), ((384,), (128,)), ((32, 32), (16, 16)), ((128, 6), (32, 2)),
          ((64, 4, 3), (64, 1, 1)), ((4, 96), (2, 32)), ((200, 3), (50, 1)), ((96,), (16,))]  # fmt: skip
EDGES = ["0xfffffff3u", "0x7ffffff5u", "0x80000000u", "0xffffffffu", "65529u"]


@dataclass
class Statement:
    """Text with a gap, written @, for each body. Removing any statement leaves the kernel legal."""

    text: str
    bodies: list[list["Statement"]] = field(default_factory=list)

    def render(self) -> str:
        first, *others = self.text.split("@")
        return first + "".join(f"\n{render(body)}\n{after}" for body, after in zip(self.bodies, others, strict=True))


def render(body: list[Statement]) -> str:
    return "\n".join(statement.render() for statement in body)


@dataclass
class Kernel:
    seed: int
    layout: str
    body: list[Statement]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    offset: tuple[int, ...]
    scalars: tuple[int, int]
    overlaps: bool

    def source(self) -> str:
        return f"""#undef AT
#define AT(k) ({self.layout})
kernel void k{self.seed}(global uint *out, global uint *twin, global const uint *in, global uint *counts,
                         local uint *shared, uint a, int n) {{
local uint tile[{MAX_GROUP} + 8];
local uint4 quads[{MAX_GROUP}];
uint u0 = 1, u1 = a, u2 = get_global_id(0), u3 = get_global_id(1), list[5] = {{1, 2, 3, 4, 5}}, other[5] = {{0}};
uchar small = 3, text[12] = {{9}};
ulong wide = 5;
float real = 0.5f;
double precise = 0.25;
volatile uint kept = get_global_id(0);
uint4 quad = (uint4)(1, 2, 3, 4);
Record record = {{1, {{2, 3}}, 4, {{5, 6, 7}}}};
{render(self.body)}
out[AT(7)] ^= u0 + 3 * u1 + 5 * u2 + 7 * u3 + small + (uint)(wide ^ wide >> 32) + as_uint(real);
out[AT(5)] += kept + (uint)(precise * 1024);
out[AT(6)] += list[1] + other[2] + text[5] + quad.x + 3 * quad.w + record.pair[1] + record.list[2] + (uint)record.wide;
}}
"""

    def launch(self) -> str:
        """A line for the runner."""
        sizes = [
            n
            for sizes, default in ((self.global_size, 1), (self.local_size, 1), (self.offset, 0))
            for n in (*sizes, default, default)[:3]
        ]
        return " ".join(map(str, [f"k{self.seed}", len(self.global_size), *sizes, *self.scalars, int(self.overlaps)]))


@dataclass(frozen=True)
class Place:
    """Where a statement stands."""

    depth: int = 0
    convergent: bool = True  # the whole group comes here together
    counters: tuple[str, ...] = ()
    uniform_counters: tuple[str, ...] = ()
    may_break: bool = False
    exits: tuple[str, ...] = ()  # labels after enclosing divergent loops

    def inside(self, convergent: bool = False, counter: str = "", label: str = "") -> "Place":
        together = self.convergent and convergent
        counters = (counter,) if counter else ()
        return Place(
            self.depth + 1,
            together,
            self.counters + counters,
            self.uniform_counters + (counters if together else ()),
            bool(label) or (self.may_break and not counter),
            self.exits + ((label,) if label else ()),
        )


class Generator:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.names = 0
        self.budget = self.random.randint(1, 6) * (3 if self.chance(0.1) else 1)
        self.cooperates = self.chance(0.4)
        self.sub_groups = self.cooperates and self.chance(0.25)
        self.sees_groups = self.cooperates or self.chance(0.4)
        self.may_return = not self.cooperates

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *options: str | Callable[[], str]) -> str:
        option = self.random.choice(options)
        return option if isinstance(option, str) else option()

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    # Expressions have the type uint.

    def constant(self) -> str:
        return f"{self.random.choice([1, 1, 2, 2, 3, 4, 5, 7, 8, 15, 16, 17, 24, 31, 32, 48, 63, 64, 100, 255, 256])}u"

    def uniform(self, place: Place) -> str:
        options = ["a", "(uint)n", "(uint)get_global_size(0)", "in[a % 64]", *place.uniform_counters * 2]
        if self.sees_groups:
            options += ["(uint)get_group_id(0)", "(uint)get_group_id(1)", "GROUP"]
        return self.pick(self.constant, self.constant, self.constant, *options)

    def index(self, place: Place, depth: int = 2) -> str:
        """Mostly made of ids, so that it has a shape."""
        if depth == 0 or self.chance(0.15):
            ids = ["(uint)get_global_id(0)"] * 3 + ["(uint)get_global_id(1)", "(uint)get_global_id(2)", "ID"]
            if self.sees_groups:
                ids += ["(uint)get_local_id(0)", "(uint)get_local_id(0)", "(uint)get_local_id(1)", "LID"]
            return self.pick(*ids, *place.counters, "u2")
        x, u, c = self.index(place, depth - 1), self.uniform(place), self.constant()
        shift = self.random.randint(1, 6)
        return self.pick(
            *(f"({x} {operator} {u})" for operator in "++--*&|^"),
            *(f"({x} {operator} {c})" for operator in "*/%"),
            f"({u} - {x})",
            f"({x} << {shift})",
            f"({x} >> {shift})",
            f"(uint)((int){x} >> {shift})",
            f"({x} & ({u} - 1))",
            f"({x} / ({u} | 1))",
            f"({x} % ({u} | 1))",
            f"quotient({x}, {u})",
            f"rest({x}, {u})",
            f"min({x}, {u})",
            f"(uint)max((int){x}, (int){u})",
            f"(uint)min((int)abs((int){x}), (int)(2 * {u} - {x}))",
            f"((int){x} >= (int){u} ? 2 * {u} - {x} : {x})",
            f"sub_sat({x}, {u})",
            f"abs((int)({x} - {u}))",
            f"(uint)(uchar){x}",
            f"(uint)((ulong){x} * 3 >> 1)",
            f"(uint)((long)(int){x} * 5 >> 31)",
            lambda: f"({x} + {self.pick(*EDGES)})",
            lambda: f"({x} + {self.index(place, depth - 1)})",
            lambda: f"({x} * {u} + {self.index(place, depth - 1)})",
            lambda: f"({self.comparison(place)} ? {x} : {self.pick(u, f'{x} - 1')})",
        )

    def read(self, place: Place) -> str:
        i = self.index(place)
        return self.pick(
            f"({i} < {IN_WORDS} ? in[{i}] : 9)",
            f"({i} < {IN_WORDS} ? in[{i}] : 9)",
            f"({i} < {IN_WORDS} ? in[{IN_WORDS - 1} - (int){i}] : 9)",
            f"({i} < {IN_WORDS // 3} ? in[3 * {i}] + 2 * in[3 * {i} + 1] - in[3 * {i} + 2] : 8)",
            f"({i} < {IN_WORDS // 4} ? ((global const uint4 *)in)[{i}].y ^ ((global const uint4 *)in)[{i}].w : 7)",
            f"({i} < {IN_WORDS * 4} ? (uint)((global const uchar *)in)[{i}] : 6)",
            f"(uint)((global const ushort *)in)[{i} % {IN_WORDS * 2}]",
            f"as_uint(((global const uchar4 *)in)[{i} % {IN_WORDS}].wzyx)",
            f"(uint)(((global const ulong *)in)[{i} % {IN_WORDS // 2}] >> 16)",
            f"in[{i} % {IN_WORDS}]",
            f"in[clamp((int){i}, 0, {IN_WORDS - 1})]",
            lambda: f"in[{self.value(place, 0)} % {IN_WORDS}]",
            lambda: self.record(f"in + {self.value(place, 0)} % {IN_WORDS - 7}"),
            lambda: self.record(f"(global const ushort *)in + {self.value(place, 0)} % {2 * IN_WORDS - 7}"),
            lambda: self.record(f"(global const ulong *)in + {self.value(place, 0)} % {IN_WORDS // 2 - 7}"),
            lambda: f"table[{self.value(place, 0)} % 40]",
            lambda: f"(uint)(wides[{self.value(place, 0)} % 11] * 0x100000001ul >> 32)",
            lambda: f"(uint)bytes[{self.value(place, 0)} {self.pick('% 70', '& 63')}]",
            lambda: f"{self.pick('out', 'twin')}[AT({self.slot(place)})]",
        )

    def record(self, pointer: str) -> str:
        fields = self.random.sample(range(8), self.random.randint(2, 5))
        return "(uint)(" + " + ".join(f"({pointer})[{at}] * {at + 2}u" for at in fields) + ")"

    def slot(self, place: Place) -> str:
        return f"{self.value(place, 0)} % 8" if self.chance(0.2) else str(self.random.randrange(8))

    def variable(self, place: Place) -> str:
        """A uint that can be assigned."""
        subscript = self.pick("u0", "u3", "2u", lambda: self.uniform(place), lambda: self.index(place, 0))
        return self.pick(
            *["u0", "u1", "u2", "u3"] * 2, f"list[{subscript} % 5]", f"record.list[{subscript} % 3]", "quad.w"
        )

    def value(self, place: Place, depth: int = 2) -> str:
        if depth == 0:
            return self.pick(
                *[lambda: self.variable(place)] * 3, lambda: self.uniform(place), lambda: self.index(place, 1),
                "(uint)small", "(uint)(wide >> 20)", "(uint)text[u1 % 12]", "(uint)(real * 4)",
                "(uint)(precise * 8)", "kept",
            )  # fmt: skip

        def operand() -> str:
            return self.value(place, depth - 1)

        return self.pick(
            *[lambda: self.read(place)] * 4,
            *[lambda: f"({operand()} {self.pick(*'++-*^&|', '<<', '>>')} {operand()})"] * 3,
            lambda: self.index(place, 3),
            lambda: f"{self.pick('quotient', 'rest')}({operand()}, {operand()})",
            lambda: f"{self.pick('min', 'max', 'rotate')}((uint){operand()}, (uint){operand()})",
            lambda: f"({operand()} {self.pick('/', '%')} ({operand()} | 1))",
            lambda: f"({self.condition(place)} ? {operand()} : {operand()})",
        )

    def comparison(self, place: Place) -> str:
        cast, relation = self.pick("", "(int)", "(size_t)"), self.pick("<", "<", "<=", ">", ">=", "==", "!=")
        bound = self.uniform(place) if self.chance(0.8) else self.index(place, 1)
        return f"({cast}{self.index(place, 1)} {relation} {cast}{bound})"

    def uniform_condition(self, place: Place) -> str:
        # The first only looks as if it could differ within a group.
        disguised = ["(FROM(0) - (uint)get_local_id(0)) % 3"] if self.sees_groups else []
        return self.pick(*disguised, lambda: f"({self.uniform(place)} {self.pick('&', '>')} {self.constant()})")

    def condition(self, place: Place) -> str:
        return self.pick(
            *[lambda: self.comparison(place)] * 3,
            lambda: self.uniform_condition(place),
            lambda: f"({self.value(place, 0)} & {self.constant()})",
            lambda: f"(in[{self.index(place, 1)} % {IN_WORDS}] % {self.pick('2', '5', '97')} == 0)",
            lambda: f"({self.condition(place)} {self.pick('&&', '||')} {self.condition(place)})",
        )

    def action(self, place: Place) -> str:
        value, slot = self.value(place), self.slot(place)
        return self.pick(
            *[lambda: f"{self.variable(place)} {self.pick('=', '+=', '^=')} {value};"] * 5,
            *[lambda: f"{self.pick('out', 'out', 'twin')}[AT({slot})] {self.pick('=', '+=')} {value};"] * 4,
            lambda: f"u2 = {self.index(place)};",
            f"{{ uint v = {value}; out[AT(2)] = v; out[AT(3)] = ~v; out[AT(1)] = u0; out[AT(0)] = u1; }}",
            f"((global uchar *)out)[4 * AT({slot}) + u0 % 4] = {value};",
            f"((global uchar4 *)out)[AT({slot})] = as_uchar4({value}).yzwx + (uchar)1;",
            f"if (out[AT(4)] > out[AT(5)]) {{ uint v = out[AT(4)]; out[AT(4)] = out[AT(5)]; out[AT(5)] = v; }} "
            f"u0 += {value};",
            f"small = small * 3 / (uchar)({value} | 1) + 7;",
            f"wide = wide * 0x100000001b3ul / ({value} | 1ul) + u1;",
            f"real = real * 0.5f + (float)({value} & 255);",
            f"precise = precise / 3 + ({value} & 4095) - real * (real < precise); if (precise < 0) precise = 1;",
            f"kept += {value};",
            f"quad = quad.yzwx * 3 + {value};",
            f"text[u0 % 12] = {value};",
            f"record.pair[u1 & 1] += {value}; record.wide += record.tag++;",
            f"{{ Record copy = record; copy.list[u3 % 3] = {value}; if (u0 & 2) record = copy; }}",
            lambda: f"mix_into({self.condition(place)} ? &list[u1 % 5] : &other[2], {value});",
            f"{{ uint *p = list, *q = other; for (uint t = u1 % 3; t--;) {{ uint *r = p; p = q; q = r; "
            f"p[t] += q[t + 1]; }} *p ^= {value}; }}",
            f"for (uint *p = list; p < list + 1 + u0 % 5; p++) *p += u1; u3 ^= {value};",
            lambda: f"atomic_{self.pick('add', 'sub')}(&counts[{self.pick('0', self.index(place, 1))} % 16], {value});",
            f"atomic_add(&counts[{value} % 16], u0);",
            f"atomic_max(&counts[16 + a % 2], {value}); atomic_xor(&counts[18], u1);",
            # Each old value is seen once, whoever sees it.
            "atomic_add(&counts[32 + atomic_add(&counts[20], 1u) % 32], 1u);",
            f"if (ID == a % ITEMS) counts[21] = {value};",
        )

    def sharing(self, place: Place) -> str:
        value, wait = self.value(place, 1), "barrier(CLK_LOCAL_MEM_FENCE);"
        memory, own = self.pick("tile", "shared"), self.pick("LID", "LID", "GROUP - 1 - LID", "(LID + 3) % GROUP")
        other = self.pick(f"{self.index(place)} % GROUP", "(LID ^ 1) % GROUP", "min(LID + 1, GROUP - 1)", "0")
        if self.sub_groups and self.chance(0.6):
            return self.pick(
                f"u0 += sub_group_reduce_add({value});",
                f"u1 ^= sub_group_scan_exclusive_add({value});",
                f"u3 += sub_group_broadcast({value}, 0u);",
                f"u2 = sub_group_shuffle({value}, u0 % min(16u, GROUP - LID / 16 * 16));",
            )
        return self.pick(
            *[f"{memory}[{own}] = {value}; {wait} if ({self.condition(place)}) u0 += {memory}[{other}]; {wait}"] * 3,
            f"quads[{own}] = quad + {value}; {wait} quad ^= quads[{other}]; {wait}",
            f"tile[LID] = {value}; {wait} for (uint s = 128; s; s >>= 1) "
            f"{{ if (LID < s && LID + s < GROUP) tile[LID] += tile[LID + s]; {wait} }} u1 += tile[0]; {wait}",
            f"shared[LID] = 0; {wait} if ({self.condition(place)}) atomic_add(&shared[{other}], {value}); {wait} "
            f"u3 += shared[{own}]; {wait}",
            wait,
        )

    def control(self, place: Place) -> Statement:
        i, label, again = self.name("i"), self.name("after"), self.name("again")
        count = f"{self.value(place, 0)} % 5"
        forms: list[tuple[str, list[Place]]] = [
            (f"if ({self.condition(place)}) {{@}}", [place.inside()]),
            (f"if ({self.condition(place)}) {{@}} else {{@}}", [place.inside()] * 2),
            (f"if ({self.uniform_condition(place)}) {{@}} else {{@}}", [place.inside(True)] * 2),
            (f"for (uint {i} = 0; {i} < {self.uniform(place)} % 5; {i}++) {{@}}", [place.inside(True, i)]),
            (f"for (uint {i} = 1; {i} < 16; {i} *= 2) {{@}}", [place.inside(True, i)]),
            (f"for (uint {i} = 0, end = {count}; {i} < end; {i}++) {{@}} {label}:;", [place.inside(False, i, label)]),
            (
                f"for (uint {i} = {self.index(place, 0)} % 512; {i} < 300; {i} += 128) {{@}} {label}:;",
                [place.inside(False, i, label)],
            ),
            (f"for (uint {i} = 0; {i} < n % 40; {i}++) u1 = u1 * 3 + in[ID % 100 * 40 + {i}];", []),
            (f"for (uint {i} = 0, end = u0 % 20; {i} < end; {i}++) u3 = u3 * 5 + in[ID * 7 % 4000 + {i}];", []),
            (
                f"switch ({count}) {{ case 0: {{@}} case 1: {{@}} break; default: {{@}} case 3:; }}",
                [place.inside(False, "0u")] * 3,
            ),
            (
                f"{{ uint {i} = 0; if ({self.condition(place)}) goto {label}; {again}: {{@}} {label}: {{@}} "
                f"if (++{i} < 3 && {self.condition(place)}) goto {again}; }}",
                [place.inside(False, i)] * 2,
            ),
        ]
        text, places = self.random.choice(forms)
        return Statement(text, [self.block(inner, self.random.randint(1, 3)) for inner in places])

    def statement(self, place: Place) -> Statement:
        self.budget -= 1
        if self.cooperates and place.convergent and self.chance(0.35):
            return Statement(self.sharing(place))
        if self.budget > 0 and place.depth < 3 and self.chance(0.4):
            return self.control(place)
        jumps = ["break", "continue"] * place.may_break + [f"goto {label}" for label in place.exits]
        if self.may_return:
            jumps.append("return")
        if jumps and self.chance(0.1 + 0.2 * place.may_break):
            return Statement(f"if ({self.condition(place)}) {self.pick(*jumps)};")
        if place.convergent and self.chance(0.03):
            return Statement(f"if ({self.uniform_condition(place)}) return;")
        return Statement(self.action(place))

    def block(self, place: Place, length: int) -> list[Statement]:
        return [self.statement(place) for _ in range(length)]

    def kernel(self) -> Kernel:
        body: list[Statement] = []
        while self.budget > 0:
            body.append(self.statement(Place()))
        if self.cooperates:
            self.cooperates, self.may_return = False, True
            body += self.block(Place(convergent=False), 2)
        global_size, local_size = self.random.choice(SHAPES)
        if self.chance(0.15):
            global_size = tuple(size + self.random.randrange(3) for size in global_size)
        assert math.prod(local_size) <= MAX_GROUP
        far = [0, 3, 64, 1000, 2**30 - 700, 2**31 - 40, 2**32 - 9]
        offset = tuple(self.random.choice(far) if self.chance(0.12) else 0 for _ in global_size)
        scalars = (
            self.random.choice([0, 1, 3, 16, 37, 64, 200, 2**32 - 2]),
            self.random.choice([1, 2, 8, 35, 128, 1000]),
        )
        return Kernel(
            self.seed, self.pick(*OUTPUT_LAYOUTS), body, global_size, local_size, offset, scalars, self.chance(0.5)
        )


def generate(seed: int) -> Kernel:
    return Generator(seed).kernel()
