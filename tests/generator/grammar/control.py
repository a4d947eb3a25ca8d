"""Blocks, branches, loops and jumps."""

from dataclasses import replace

from . import ids, indices, loads, stores, values
from .buffers import STREAMING
from .draft import ALWAYS, STATEMENTS, Jump, Place, feature, statement
from .intervals import Index, literal
from .kinds import INT, LONG, UINT, ULONG
from .marks import optional

BRANCHES = feature("branches", 0.6)
LOOPS = feature("loops", 0.35)
JUMPS = feature("jumps", 0.3)
SWITCHES = feature("switches", 0.08)
GOTOS = feature("gotos", 0.06)
WALKS = feature("walks", 0.08)
CURSORS = feature("cursors", 0.2)
LOOSE = feature("loose", 0.15)
MOST_REPEATS = 150


def some_statement(p: Place) -> str:
    p.draft.budget -= 1
    return optional(p.produce(STATEMENTS))


def block(p: Place, length: int = 0) -> str:
    length = length or p.dice.choice([1, 1, 1, 2, 2, 3])
    return "{\n" + "\n".join(some_statement(p) for _ in range(length)) + "\n}"


def has_room(p: Place) -> bool:
    return p.draft.budget >= 0 and p.depth < 4


def may_loop(p: Place) -> bool:
    return has_room(p) and p.repeats * 4 <= MOST_REPEATS and STREAMING not in p.draft.enabled


def stays_together(p: Place) -> bool:
    """Whether to make a branch or a loop that the group takes as one."""
    return p.is_convergent and p.chance(0.6 if p.draft.cooperates else 0.25)


@statement(ALWAYS, 2, loose=True)
def assign(p: Place) -> str:
    type = values.some_type(p)
    if type.is_vector and p.chance(0.2):
        chosen = "".join(p.dice.sample(values.COMPONENTS[: type.width], p.dice.randint(1, 2)))
        return f"{values.variable(p, type, True)}.s{chosen} = {values.value(p, type.wide(len(chosen)))};"
    return values.accumulate(p, values.value(p, type), type)


@statement(CURSORS, 3)
def move_cursor(p: Place) -> str:
    """Indices that paths and iterations give different shapes."""
    cursors = p.scope.cursors
    if not cursors or p.chance(0.3 / len(cursors)):
        name, first = p.draft.name("c"), indices.index(p.start(), 1)
        if first.high - first.low < 5000 and first.low >= 0 and p.chance(0.5):
            cursor = replace(first, low=0, high=first.high * 2 + 300)
        else:
            cursor = first.cast(first.type.unsigned)
            cursor = replace(cursor, low=0, high=cursor.type.high)
        p.draft.declare(name, f"{cursor.type} {name} = {first};")
        cursors.append(replace(cursor, text=name, is_uniform=False))
    cursor = p.dice.choice(cursors)
    moved = p.pick(
        lambda: indices.index(p),
        lambda: indices.affine(p, cursor, 0),
        lambda: cursor + indices.steady(p, indices.small(p)),
        lambda: indices.piecewise(p, cursor, 0),
    )
    text = f"{cursor} = {moved if cursor.high > 1 << 30 else indices.within(p, moved, cursor.high + 1)};"
    return f"if ({indices.condition(p)}) {text}" if p.depth == 0 and p.chance(0.5) else text


@statement(BRANCHES, 3, fits=has_room, loose=True)
def branch(p: Place) -> str:
    together = stays_together(p)
    condition, inner = indices.uniform_condition(p) if together else indices.condition(p), p.inside(together)
    text = f"if ({condition}) {block(inner)}"
    while p.chance(0.15) and not together:
        text += optional(f" else if ({indices.condition(p)}) {block(inner)}")
    return text + (optional(f" else {block(inner)}") if p.chance(0.4) else "")


@statement(BRANCHES, 1, fits=has_room, loose=True)
def branch_on_bounds(p: Place) -> str:
    """Inside, an index is known to be in bounds."""
    i, name = indices.near_zero(p, indices.index(p)), p.draft.name("i")
    count, bound = min(max(indices.cut(p, i), 1), 5000), i.named(name)
    inner = p.inside(counters=(*p.counters, *[bound.known(0, count - 1)] * 3))
    return f"{{ const {i.type} {name} = {i};\nif ({indices.bounds_test(p, bound, count)}) {block(inner)} }}"


@statement(JUMPS, 3, fits=lambda p: any(p.is_convergent or not jump.must_agree for jump in p.jumps), loose=True)
def jump(p: Place) -> str:
    options = [jump for jump in p.jumps if p.is_convergent or not jump.must_agree]
    # Early returns hide the rest of the kernel, so the inner jumps are likelier.
    chosen = p.dice.choices(options, range(1, 3 * len(options), 3))[0]
    condition = indices.uniform_condition(p) if chosen.must_agree else indices.condition(p)
    rare = f" && {indices.condition(p, 0)}" if not chosen.must_agree and p.chance(0.4) else ""
    return f"if ({condition}{rare}) {chosen.text};"


# ---- Loops ----


def without(p: Place, *texts: str) -> tuple[Jump, ...]:
    return tuple(jump for jump in p.jumps if jump.text not in texts)


def counted_head(p: Place, name: str, together: bool, most: int) -> tuple[str, Index, int]:
    """The head of a for loop, its counter, and its greatest number of iterations."""
    type, trips = p.pick(INT, INT, UINT, LONG, ULONG), min(p.pick(2, 3, 4, 5, 8, 9, 16, 20), most)
    if together:
        start, end = literal(p.dice.choice([0, 0, 1])), indices.within(p, indices.steady(p, trips), trips + 1)
    else:
        start = p.pick(literal(0), lambda: indices.within(p, indices.index(p, 1), 3 * trips))
        end = p.pick(lambda: indices.within(p, indices.index(p, 1), trips + 1), lambda: start + indices.below(p, trips))
    step = p.pick(1, 1, 1, 2, 3) if end.high <= trips else p.pick(1, 3)
    counter = Index(name, type, 0, max(end.high - 1, 0), end.sample // 2, together)
    head = p.pick(
        f"{type} {name} = {start}, {name}_end = {end}; {name} < {name}_end; {name} += {step}",
        f"{type} {name} = {start}, {name}_end = {end}; {name} < {name}_end; {name} += {step}",
        f"{type} {name} = {end}, {name}_end = {start}; {name}-- > {name}_end;",
        together and f"{type} {name} = {start}; {name} < {end}; {name} += {step}",
    )
    return head, counter, trips


def strided_head(p: Place, name: str, most: int) -> tuple[str, Index, int]:
    """The range or the group shares out the elements."""
    start, trips = ids.some_id(p), p.dice.randint(1, min(most, 5))
    start = indices.within(p, start, 5000)
    step = start.high + 1
    end = max(trips * step - p.dice.choice([0, p.dice.randrange(step)]), 1)
    head = f"int {name} = {start}; {name} < {ids.uniform(p, end)}; {name} += {ids.uniform(p, step)}"
    return head, Index(name, INT, 0, end - 1, min(start.sample, end - 1)), trips


def geometric_head(p: Place, name: str, most: int, is_convergent: bool = True) -> tuple[str, Index, int]:
    """The steps of a reduction or a scan."""
    trips, type = p.dice.randint(2, min(most, 7)), p.pick(INT, UINT, ULONG)
    top = ids.uniform(p, 1 << trips - 1).cast(type)
    head = p.pick(
        f"{type} {name} = 1; {name} <= {top}; {name} {p.pick('*= 2', '<<= 1', '*= 3', '+= ' + name)}",
        f"{type} {name} = {top}; {name} > 0; {name} {p.pick('/= 2', '>>= 1', '/= 3')}",
        f"{type} {name} = 1, {name}_step = 0; {name}_step < {trips}; {name} *= 2, {name}_step++",
    )
    return head, Index(name, type, 1, top.high, 2, is_convergent), trips


@statement(LOOPS, 0.25, fits=lambda p: may_loop(p) and p.repeats == 1, loose=True)
def loop_with_odd_steps(p: Place) -> str:
    """Geometric counters that are negative, or go on for long, or have a test that is hard to follow."""
    name, top = p.draft.name("i"), 1 << p.dice.randint(2, 7)
    scrambled = f"(((({name} * 5 ^ 9) * 7 ^ 3) * 11 ^ 6) * 13 ^ 1)"
    head = p.pick(
        f"int {name} = -{top}; {name} < -1; {name} >>= 1",
        f"int {name} = -{top}; {name}; {name} /= {p.dice.choice([2, 3, -2])}",
        f"ulong {name} = 1; {name}; {name} <<= 1",
        f"uint {name} = 1; {name} < {1 << 28} && {scrambled} != 4; {name} *= 3",
        f"uint {name} = 1; (float){name} * 0.3f < {top}; {name} *= 2",
    )
    term = f"((uint){name} * {values.value(p.nested(), UINT, 0)})"
    return f"for ({head}) {values.accumulate(p, term, UINT)}"


@statement(LOOPS, 0.4, fits=lambda p: may_loop(p) and p.repeats < 5, loose=True)
def nest(p: Place) -> str:
    """Only the numbers of trips may make the result differ between work-items."""
    type, together = values.some_type(p), stays_together(p)
    heads = [counted_head(p, p.draft.name("i"), together and p.chance(0.5), 5)[0] for _ in range(2)]
    return f"for ({heads[0]}) for ({heads[1]}) {values.accumulate(p, values.literal(p, type), type)}"


@statement(LOOPS, 3, fits=may_loop, loose=True)
def loop(p: Place) -> str:
    name, label, together, most = p.draft.name("i"), p.draft.name("after"), stays_together(p), MOST_REPEATS // p.repeats
    head, counter, trips = p.pick(
        *[lambda: counted_head(p, name, together, most)] * 3,
        lambda: geometric_head(p, name, most),
        not together and (lambda: strided_head(p, name, most)),
    )
    must_agree = together and p.draft.cooperates
    jumps = [Jump(text, must_agree) for text in (f"goto {label}", "continue", "break")]
    inner = p.inside(
        together,
        counters=(*p.counters, counter),
        jumps=(*without(p, "break", "continue"), *jumps),
        repeats=p.repeats * trips,
    )
    hint = p.pick(*[""] * 6, "#pragma unroll\n", "#pragma nounroll\n")
    body = block(inner)
    return f"\n{hint}for ({head}) {body}" + f"\n{label}:;" * (f"goto {label};" in body)


@statement(LOOPS, 1, fits=may_loop, loose=True)
def loop_on_data(p: Place) -> str:
    """The counter may outlive the loop."""
    name, trips = p.draft.name("i"), min(p.pick(3, 5, 12), MOST_REPEATS // p.repeats)
    counter = Index(name, INT, 0, trips, 1)
    jumps = (*without(p, "break", "continue"), Jump("continue", False), Jump("break", False))
    inner = p.inside(counters=(*p.counters, counter), jumps=jumps, repeats=p.repeats * trips)
    test, body = f"{name}++ < {trips - 1} && {indices.condition(inner)}", block(inner)
    text = p.pick(f"while ({test}) {body}", f"do {body} while ({test});")
    after = some_statement(p.but(counters=(*p.counters, counter), depth=4))
    return f"{{ int {name} = 0;\n{text}\n{after}\n}}"


@statement(WALKS, 3, fits=lambda p: may_loop(p) and p.repeats < 8)
def walk(p: Place) -> str:
    """Each work-item goes along a row of its own."""
    type, name, length = stores.stored_type(p), p.draft.name("i"), p.pick(4, 7, 16, 20, 33, 64)
    type, stride = type if type.size <= 16 else type.scalar, p.pick(1, 1, 1, 2, 4)
    end = p.pick(*[lambda: ids.uniform(p, length)] * 2, lambda: indices.below(p, length + 1))
    counter = Index(name, p.pick(INT, UINT, LONG), 0, length - 1, 1)
    pitch = length * stride + p.dice.choice([0, 0, 3])
    row, guard = loads.some_place(p.start(), type.size * pitch)
    start, buffer = row * p.pick(pitch, lambda: ids.uniform(p, pitch), 1), loads.input_for(p, type, 0)
    offsets = range(stride if p.chance(0.5) else 1)
    term = values.mixed([buffer.at(start + counter * stride + k, type) for k in offsets], type)
    head = f"{counter.type} {name} = 0, {name}_end = {end}; {name} < {name}_end; {name}++"
    if p.chance(0.25):
        address, pointer = buffer.address(start, length * stride, type), f"{buffer.qualifiers} {type} *{name}"
        head, term = (
            f"{pointer} = {address}, *{name}_end = {name} + {end * stride}; {name} < {name}_end; {name} += {stride}",
            f"*{name}",
        )
    elif p.chance(0.3) and type.size * length * p.range.items < 1 << 20:
        out = stores.new_output(p, type, length, may_guard=False, adjacent=True)
        terms = [term, out.at(p, counter)][: p.dice.randint(1, 2)]
        return f"if ({guard or 1}) for ({head}) {out.at(p, counter)} = {values.mixed(terms, type)};"
    return f"if ({guard or 1}) for ({head}) {values.accumulate(p, term, type)}"


# ---- Switches and tangles ----


@statement(SWITCHES, 3, fits=has_room, loose=True)
def switch(p: Place) -> str:
    together, count = stays_together(p), p.dice.randint(2, 6)
    chooser = indices.steady(p, p.dice.randrange(count)) if together else indices.below(p, count + 1)
    inner = p.inside(together, jumps=(*without(p, "break"), Jump("break", together and p.draft.cooperates)))
    labels = [f"case {n}:" for n in p.dice.sample(range(count + 1), count)] + ["default:"] * p.chance(0.6)
    p.dice.shuffle(labels)
    if p.chance(0.25):
        type = values.some_type(p)
        name = values.variable(p, type, True)
        cases = [f"{label} {name} = {values.literal(p, type)}; break;" for label in labels]
    else:
        cases = [f"{label} {block(inner, 1) if p.chance(0.7) else ';'}" + " break;" * p.chance(0.7) for label in labels]
    return f"switch ({chooser}) {{\n" + "\n".join(map(optional, cases)) + "\n}"


@statement(GOTOS, 3, fits=may_loop, loose=True)
def tangle(p: Place) -> str:
    """Blocks that jump to each other, often into the middle of a loop, until their fuel runs out."""
    fuel, labels = p.draft.name("fuel"), [p.draft.name("label") for _ in range(p.dice.randint(2, 4))]
    inner = p.inside(repeats=p.repeats * 4)
    lines = [f"int {fuel} = 3;"]
    for label in ["", *labels]:
        lines += [f"{label}: {block(inner, 1)}"] * bool(label)
        test = f"{indices.condition(inner)} && {fuel}-- > 0"
        lines.append(optional(f"if ({test}) goto {p.dice.choice(labels)};"))
    return "{\n" + "\n".join(lines) + "\n}"


def loosely(p: Place, text: str) -> str:
    """For statements whose results OpenCL leaves open."""
    p.draft.used.add(LOOSE)
    return optional(f"\n#ifndef REFERENCE\n{text}\n#endif\n")
