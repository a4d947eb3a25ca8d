"""Makes a failing program as small as it can be while it fails in the same way."""

import time
from collections.abc import Iterator
from dataclasses import replace

from grammar.marks import parts, unmarked
from grammar.program import Program
from processes import Case
from variants import ONE_LANE

from bench import Bench, Failure


class Shrinker:
    def __init__(self, bench: Bench, program: Program, failure: Failure, seconds: float) -> None:
        self.bench, self.program, self.failure = bench, program, failure
        self.deadline = time.monotonic() + seconds

    def accept(self, program: Program) -> bool:
        failure = self.bench.check([Case(program.text())])[0] if time.monotonic() < self.deadline else None
        if not failure or failure.kind != self.failure.kind:
            return False
        self.program, self.failure = program, failure
        return True

    def fewer_runs(self) -> Iterator[Program]:
        for variant in [variant for variant in self.program.variants if variant != ONE_LANE]:
            yield replace(self.program, variants=[other for other in self.program.variants if other != variant])
        for launch in list(self.program.launches):
            yield replace(self.program, launches=[other for other in self.program.launches if other != launch])
        for key in list(self.program.process):
            if key != "WEFT_CPU":
                yield replace(self.program, process={k: v for k, v in self.program.process.items() if k != key})

    def simplify(self) -> bool:
        """Tries the largest parts first. An expression may also give way to one within it that has its type."""
        changed = False
        for part in sorted(set(parts(self.program.marked_text())), key=lambda part: (-len(part.text), part.text)):
            if part.text not in self.program.marked_text() or unmarked(part.text) == part.simplest:
                continue
            inner = [other.text for other in parts(part.text)[:-1] if part.simplest and other.simplest == part.simplest]
            changed |= any(self.accept(self.program.replaced(part.text, new)) for new in [part.simplest, *inner[-3:]])
        return changed


def shrink(bench: Bench, program: Program, failure: Failure, seconds: float) -> tuple[Program, Failure]:
    shrinker = Shrinker(bench, program, failure, seconds)
    for candidate in shrinker.fewer_runs():
        if candidate.variants and candidate.launches:
            shrinker.accept(candidate)
    while shrinker.simplify():
        continue
    return shrinker.program, shrinker.failure
