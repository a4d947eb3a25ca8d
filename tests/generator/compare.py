"""Runs generated kernels on Weft in many configurations, compares each with a reference, and shrinks what differs."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kernels import HEADER, Kernel, Statement, generate

BATCH = 20
Configuration = dict[str, str]

LEVELS = [("avx512", 16), ("avx2", 8), ("avx512", 16), ("sse4.2", 4), ("avx512", 16)]


def configuration(number: int) -> Configuration:
    """The lengths of the lists of levels and forms have no common factor, so every pair comes round."""
    level, lanes = LEVELS[number % len(LEVELS)]
    first, second = {"WEFT_TIER": "1"}, {"WEFT_TIER": "2"}
    gangs = [
        (first, 1, 1),
        (first, lanes, 2),
        (first, 4, 2),
        (second, lanes, 4),
        (second, 2 * lanes, 1),
        (second, lanes, 8),
    ]
    forced = [tier | {"WEFT_GANG": f"{width}x{parts}"} for tier, width, parts in gangs]
    forced += [second | {"WEFT_CHOICE": choice} for choice in "123"]
    usual = [second, first, second | {"WEFT_GANG": f"{lanes}x1"}]
    forms = usual + forced + usual * 3
    return forms[number % len(forms)] | {"WEFT_CPU": level}


@dataclass
class Bench:
    runner: Path
    folder: Path

    def prepare(self, kernels: list[Kernel]) -> None:
        (self.folder / "kernels.cl").write_text(HEADER + "".join(kernel.source() for kernel in kernels))
        prelude = Path(__file__).with_name("prelude.cl")
        options = (
            "-x cl -cl-std=CL2.0 -cl-no-stdinc -O0 -w -fPIC -shared -nostdlib -fuse-ld=lld -o reference.so kernels.cl"
        )
        subprocess.run(["clang-22", "-include", prelude, *options.split()], cwd=self.folder, check=True)

    def failures(self, kernels: list[Kernel], settings: Configuration) -> Iterator[tuple[Kernel, str]]:
        """A crash is the failure of the first kernel without a verdict."""
        while kernels:
            done = subprocess.run(
                ["timeout", "600", self.runner, self.folder / "kernels.cl", self.folder / "reference.so"],
                input="".join(kernel.launch() + "\n" for kernel in kernels),
                env=os.environ | settings | {"WEFT_LOG": "1", "XDG_CACHE_HOME": os.devnull},
                capture_output=True,
                text=True,
            )
            verdicts = [line for line in done.stdout.splitlines() if line.startswith("k")]
            if len(verdicts) < len(kernels):
                verdicts.append(f"exit status {done.returncode}: {done.stderr[-600:]}")
            yield from (
                (kernel, verdict)
                for kernel, verdict in zip(kernels, verdicts, strict=False)
                if not verdict.endswith(" same")
            )
            kernels = kernels[len(verdicts) :]

    def fails(self, kernel: Kernel, settings: Configuration) -> bool:
        self.prepare([kernel])
        return any(self.failures([kernel], settings))

    def shrink(self, kernel: Kernel, body: list[Statement], settings: Configuration) -> None:
        for index in reversed(range(len(body))):
            statement = body.pop(index)
            if not self.fails(kernel, settings):
                body.insert(index, statement)
                for inner in statement.bodies:
                    self.shrink(kernel, inner, settings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", type=Path, help="the program generator_runner of a build")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=420)
    parser.add_argument("--forms", type=int, default=1, help="the configurations that each kernel runs in")
    parser.add_argument("--stop-after", type=int, default=3, help="failures")
    args = parser.parse_args()
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.runner.resolve(), Path(folder))
        for first in range(args.first, args.first + args.count, BATCH):
            kernels = [generate(seed) for seed in range(first, min(first + BATCH, args.first + args.count))]
            bench.prepare(kernels)
            forms = [configuration(first // BATCH + form) for form in range(args.forms)]
            found = {k.seed: (k, form, verdict) for form in forms for k, verdict in bench.failures(kernels, form)}
            passed += len(kernels) - len(found)
            failed += len(found)
            for kernel, settings, verdict in found.values():
                bench.shrink(kernel, kernel.body, settings)
                print(f"// {verdict}\n// {settings}\n// {kernel.launch()}\n{kernel.source()}", flush=True)
            if first // BATCH % 50 == 49:
                print(f"{passed + failed} so far", file=sys.stderr, flush=True)
            if failed >= args.stop_after:
                break
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
