#!/usr/bin/env python3
"""Plants faults in the compiler one at a time, and prints which of them the generated kernels catch."""

import argparse
import multiprocessing
import sys
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import run
from oracles import Reference
from processes import Case, Outcome
from variants import BATCH, TUNED

from bench import Bench, judge

VERDICTS = {
    "caught": "a kernel runs and fails",
    "no code": "the compiler fails on a kernel",
    "other results": "results that OpenCL leaves open change, but alike in all variants",
    "same results": "code changes, but no result",
    "same code": "a value in the compiler changes, but no code",
    "dormant": "no kernel makes it change a value in the compiler",
}
# Of kernels that run before a look at their results.
HANDFUL = 16


@dataclass(frozen=True)
class Witness:
    """A kernel, and how it fares with no mutant."""

    seed: int
    weight: float
    case: Case
    wanted: Outcome
    found: Outcome
    mutants: frozenset[int]  # that would change a value while it is compiled


# The workers inherit them.
witnesses: list[Witness] = []


def logged(outcome: Outcome, word: str) -> list[str]:
    return [line.split()[1] for line in outcome.log if line.startswith(f"{word} ")]


def survey(bench: Bench, selection: run.Selection, keys: list[int], seeds: list[int]) -> list[Witness]:
    programs = [program for program in selection.programs(seeds) if TUNED not in program.features]
    cases = [Case(program.text()) for program in programs]
    outcomes = bench.run(cases, {"GENERATOR_WATCHED": f"{min(keys)},{max(keys)}"})
    found = []
    for program, case, wanted, outcome in zip(programs, cases, bench.oracle.expect(cases), outcomes, strict=True):
        mutants = frozenset(map(int, logged(outcome, "mutant"))).intersection(keys)
        outcome.log = [line for line in outcome.log if line.startswith("code ")]
        if failure := judge(case, outcome, wanted):
            print(f"seed {program.seed} fails with no mutant: {failure}", flush=True)
        else:
            found.append(Witness(program.seed, program.weight, case, wanted, outcome, mutants))
    return found


def handfuls(key: int, tries: int) -> list[list[Witness]]:
    """The kernels that the mutant may change, the heavy ones last, in lists that can share a process."""
    chosen = sorted((w for w in witnesses if key in w.mutants), key=lambda w: w.weight > 30)[:tries]
    batches = [list(batch) for _, batch in groupby(chosen, lambda w: w.seed // BATCH)]
    return [batch[at : at + HANDFUL] for batch in batches for at in range(0, len(batch), HANDFUL)]


def hunt(bench: Bench, tries: int, key: int) -> tuple[int, str, str]:
    tried = changed = moved = 0
    for handful in handfuls(key, tries):
        outcomes = bench.attempt([witness.case for witness in handful], {"GENERATOR_MUTANT": str(key)})
        for witness, outcome in zip(handful, outcomes, strict=False):
            tried += 1
            if failure := judge(witness.case, outcome, witness.wanted):
                return key, "no code" if failure.kind == "no code" else "caught", f"seed {witness.seed}, try {tried}"
            changed += logged(outcome, "code") != logged(witness.found, "code")
            moved += outcome.launches != witness.found.launches
    verdict = "other results" if moved else "same results" if changed else "same code" if tried else "dormant"
    return key, verdict, f"{changed} of {tried} kernels change"


def read_mutants(tools: Path) -> dict[int, str]:
    """A key is a hash, so any run of them is a fair sample."""
    lines = [line for path in tools.rglob("*.mutants") for line in path.read_text().splitlines()]
    return dict(sorted((int(key), name) for key, name in (line.split(" ", 1) for line in lines)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    run.add_seed_arguments(parser)
    parser.add_argument("--skip", type=int, default=0, help="so many mutants")
    parser.add_argument("--mutants", type=int, default=500, help="try so many")
    parser.add_argument("--keys", type=run.numbers, help="try these mutants only")
    parser.add_argument("--tries", type=int, default=200, help="the most kernels for each mutant")
    args = parser.parse_args()
    tools = args.build.resolve() / "tests/generator"
    (tools / "mutants/code").mkdir(exist_ok=True)
    bench = Bench(tools, tools / "mutants/libweft.so", Reference(tools), {"GENERATOR_CODE": f"{tools}/mutants/code"})
    names, verdicts = read_mutants(tools), Counter()
    keys = args.keys or list(names)[args.skip : args.skip + args.mutants]
    selection, seeds = run.chosen_seeds(args)
    with multiprocessing.Pool(args.jobs) as pool:
        for found in pool.imap(partial(survey, bench, selection, keys), run.batches(seeds)):
            witnesses.extend(found)
    with multiprocessing.get_context("fork").Pool(args.jobs) as pool:
        for key, verdict, details in pool.imap_unordered(partial(hunt, bench, args.tries), keys):
            verdicts[verdict] += 1
            print(f"{verdict:14}{key:11} {names[key]} ({details})", flush=True)
    print(f"{len(keys)} of {len(names)} mutants, on {len(witnesses)} kernels:")
    for verdict, meaning in VERDICTS.items():
        print(f"{verdicts[verdict]:6} {verdict}: {meaning}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
