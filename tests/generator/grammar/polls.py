"""Loops that look as if they waited or retried. Nobody else uses their addresses, so they have one result."""

from . import atomics, indices, private, records, stores, values
from .atomics import EXCHANGES, compare_exchange, own_address
from .buffers import new_buffer
from .draft import Place, feature, statement
from .kinds import FLOAT, UINT, ULONG
from .marks import optional

POLLS = feature("polls", 0.025)


def step(p: Place, cell: str) -> str:
    """It uses the variables `old`, `seen` and `done`."""
    relation = p.pick("seen == old", "old == seen", "seen != old", "as_float(seen >> 2) == as_float(old >> 2)")
    other = p.pick("done", lambda: f"({indices.condition(p, 0)} != 0)")
    return p.pick(
        *[lambda: f"seen = {compare_exchange(cell, 'old', p.pick('old + 1', 'old * 3', '7u'), UINT)};"] * 3,
        f"seen = atomic_xchg({cell}, {p.pick('old', '0u', 'old + 2')});",
        f"seen = *(volatile global uint *){cell};",
        f"mem_fence(CLK_GLOBAL_MEM_FENCE); seen = *{cell};",
        f"done = {relation};",
        lambda: f"done = ({relation}) {p.pick('|', '&', '^')} {other};",
        lambda: f"old = {other} ? seen : {p.pick('seen', 'old', '5u')};",
        f"if ({relation}) {p.pick('break', 'continue', 'done = true', 'old = seen')};",
        lambda: f"if ({other}) {{ {step(p, cell)} }}",
        lambda: f"for (uint j = seen & 1; j--;) old += {p.pick('3', f'*{cell}')};",
        lambda: f"old += {values.value(p.nested(), UINT, 0)};",
        lambda: f"old += {records.read(p, records.item(p, array := private.some_array(p)), array.element, UINT)};",
        lambda: stores.store(p),
    )


@statement(POLLS, 6, fits=lambda p: atomics.is_small(p) and p.repeats < 10)
def poll(p: Place) -> str:
    cells = [own_address(p, UINT), new_buffer(p, "own", UINT).address(stores.owner(p), 1)]
    cell = p.pick(cells[0], cells[0], lambda: f"({indices.condition(p)} ? {cells[0]} : {cells[1]})")
    inner = p.inside(repeats=p.repeats * 3)
    body = "\n".join(optional(step(inner, "cell")) for _ in range(p.dice.randint(2, 5)))
    test = p.pick("!done", "seen != old", "!done & (seen != old)")
    return (
        f"{{ global uint *cell = {cell}; uint old = {p.pick('*cell', '0')}, seen = 1; bool done = false;\n"
        f"for (int k = 0; k < 3 && {test}; k++) {{\n{body}\n}}\n"
        f"{values.accumulate(p, '(old + seen * 3 + done)', UINT)} }}"
    )


@statement(EXCHANGES, 2, fits=lambda p: atomics.is_small(p) and values.RELAXED not in p.draft.enabled)
def almost_sum(p: Place) -> str:
    """Each misses one mark of a loop that adds to a float. Small whole numbers keep the bits of NaNs out of it."""
    type = FLOAT.wide(p.pick(1, 1, 1, 2))
    bits = ULONG if type.is_vector else UINT
    own = new_buffer(p, "own", bits, bound=1).address(stores.owner(p) * 2, 2)

    def exchange(address: str = "cell") -> str:
        return f"as_{type}({compare_exchange(address, f'as_{bits}(old)', f'as_{bits}(old + change)', bits)})"

    def differs(a: str, b: str) -> str:
        return f"as_{bits}({a}) != as_{bits}({b})"

    again, load = differs("seen", "old"), f"as_{type}(*(volatile global {bits} *)cell)"
    loop = p.pick(
        f"seen = {exchange()};",
        f"do {{ old = seen; seen = {exchange()}; }} while ({again});",
        f"do {{ old = seen; seen = {exchange()}; }} while ({again} && k--);",
        f"do {{ old = seen; seen = {exchange()}; }} while (k--);",
        f"do {{ old = seen; seen = {exchange(f'cell + (as_{bits}(old) & 1)')}; }} while ({again});",
        f"do {{ old = seen; {type} found = {exchange()}; if (!({differs('found', 'old')})) break; seen = {load}; }} "
        "while (true);",
        f"old = {load}; do seen = {exchange()}; while ({again});",
        f"old = seen = {load}; change += old; do {{ old = seen; seen = {exchange()}; }} while ({again});",
    )
    return (
        f"{{ global {bits} *cell = {own}; int k = 2;\n"
        f"{type} old = 0, seen = {p.pick(0, 1)}, change = ({type})({values.whole_real(p)});\n"
        f"{loop}\n{values.accumulate(p, f'(as_{bits}(old) + 3 * as_{bits}(seen))', bits)} }}"
    )
