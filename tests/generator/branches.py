#!/usr/bin/env python3
"""Runs seeds on a compiler that counts, and prints how many branches of the passes and the vectoriser they take.

Other options go to run.py.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import run

SOURCES = run.ROOT / "src/compiler"
FOLDERS = ("analysis", "shapes", "passes", "cpu", "targets")  # CMakeLists.txt chooses among their C files
Branch = tuple[str, int, int, int, int, bool]  # its file, where its condition starts and ends, and the outcome


@cache
def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines()


def read_branches(folder: Path) -> dict[Branch, bool]:
    """Those of a header's functions count once, and those of assertions and of macros not at all."""
    profile = folder / "counts.profdata"
    subprocess.run(["llvm-profdata-22", "merge", *folder.glob("*.profraw"), "-o", profile], check=True)
    command = ["llvm-cov-22", "export", folder / "weft-compiler", f"-instr-profile={profile}"]
    taken: dict[Branch, bool] = {}
    for function in json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["data"][0]["functions"]:
        for *span, if_true, if_false, file, _, _ in function["branches"]:
            path = Path(function["filenames"][file])
            is_measured = file == 0 and any(path.is_relative_to(SOURCES / folder) for folder in FOLDERS)
            if is_measured and "assert(" not in lines_of(path)[span[0] - 1]:
                for outcome, count in ((True, if_true), (False, if_false)):
                    branch = (str(path.relative_to(SOURCES)), *span, outcome)
                    taken[branch] = taken.get(branch, False) or count > 0
    return taken


def condition_of(branch: Branch) -> str:
    file, line, column, last_line, end_column, _ = branch
    text = lines_of(SOURCES / file)[line - 1]
    return text[column - 1 : end_column - 1 if last_line == line else None]


def print_report(taken: dict[Branch, bool]) -> None:
    for branch in sorted(branch for branch in taken if not taken[branch]):
        print(f"{branch[0]}:{branch[1]}: never {str(branch[-1]).lower()}: {condition_of(branch)}")
    totals, reached = Counter(branch[0] for branch in taken), Counter(branch[0] for branch in taken if taken[branch])
    for name, count, total in [
        *((f, reached[f], totals[f]) for f in sorted(totals)),
        ("all", reached.total(), len(taken)),
    ]:
        print(f"{name:30}{count:6} of {total:4} {100 * count / total:6.1f}%")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=run.ROOT / "build")
    parser.add_argument("--add", action="store_true", help="add to the counts of earlier runs")
    args, words = parser.parse_known_args()
    folder = args.build.resolve() / "tests/generator/coverage"
    for old in [] if args.add else folder.glob("*.profraw"):
        old.unlink()
    os.environ["LLVM_PROFILE_FILE"] = f"{folder}/counts%c%m.profraw"
    status = run.main(["--build", str(args.build), "--library", str(folder / "libweft.so"), *words])
    print_report(read_branches(folder))
    return status


if __name__ == "__main__":
    sys.exit(main())
