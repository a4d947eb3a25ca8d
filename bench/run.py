#!/usr/bin/env python3
"""Times Weft beside other OpenCL platforms, and compares their results."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from applications import APPLICATIONS, time_applications
from chart import write_chart
from platforms import Bench, Figures, installed_peers
from tables import WEFT, Row, Table, format_heading, format_row, format_summary

HERE = Path(__file__).resolve().parent


def time_workload(bench: Bench, file: Path) -> tuple[Row, Row]:
    """Steady and cold-start times. The first peer that works gives the results that all others must match."""
    runs: dict[str, list[Figures]] = {name: [] for name in [*bench.platforms[1:], WEFT]}
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        mode, results = "save", Path(folder, "results")
        for name in list(runs) * bench.rounds:
            if name not in runs:
                continue
            cache = Path(folder, f"cache-{name}")
            if figures := bench.measure(file.stem, name, cache, bench.programs / "bench_workload", file, mode, results):
                runs[name].append(figures)
                mode = "compare"
            else:
                del runs[name]
    steady = {name: median(figures["run_ms"] for figures in seen) for name, seen in runs.items()}
    return steady, {name: seen[0]["cold_start_ms"] for name, seen in runs.items()}


def time_kernels(bench: Bench, files: list[Path]) -> dict[str, Table]:
    steady: Table = {}
    cold: Table = {}
    print(format_heading("Kernels, ms", bench.platforms), flush=True)
    for file in files:
        steady[file.stem], cold[file.stem] = time_workload(bench, file)
        print(format_row(file.stem, steady[file.stem], bench.platforms), flush=True)
    print(format_summary("Kernel speed", steady))
    print(format_summary("Cold start", cold), flush=True)
    return {"kernels_ms": steady, "cold_start_ms": cold}


def time_overheads(bench: Bench) -> dict[str, Table]:
    seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in bench.platforms * bench.rounds:
        cache = Path(tempfile.mkdtemp(dir=bench.scratch))
        figures = bench.measure("overheads", name, cache, bench.programs / "bench_overhead")
        if figures and (
            again := bench.measure("overheads", name, cache, bench.programs / "bench_overhead", "start-up")
        ):
            figures["first_result_cached_ms"] = again["first_result_ms"]
        for label, value in figures.items():
            seen[label][name].append(value)
    table = {label: {name: median(values) for name, values in row.items()} for label, row in seen.items()}
    print(format_heading("Overheads", bench.platforms))
    for label, row in table.items():
        print(format_row(label, row, bench.platforms))
    return {"overheads": table}


def peer(argument: str) -> tuple[str, Path]:
    name, _, folder = argument.partition("=")
    if not re.fullmatch(r"[\w.+-]+", name) or name == WEFT or not folder:
        raise argparse.ArgumentTypeError(f"expected NAME=FOLDER, with a one-word name other than {WEFT}")
    path = Path(folder).expanduser().resolve()
    if not any(path.glob("*.icd")):
        raise argparse.ArgumentTypeError(f"{folder} holds no .icd file")
    return name, path


def application(argument: str) -> tuple[str, list[Path]]:
    name, _, path = argument.partition("=")
    if name not in APPLICATIONS:
        raise argparse.ArgumentTypeError(f"the applications are {', '.join(APPLICATIONS)}")
    needs = APPLICATIONS[name].needs
    if needs and not (path and Path(path).exists()):
        raise argparse.ArgumentTypeError(f"expected {name}=PATH, with the path of {needs}")
    return name, [Path(path).resolve()] if needs else []


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, default=sorted(HERE.glob("workloads/*.cl")), help="workloads (default: all)")
    add("--build", type=Path, default=HERE.parent / "build", help="Weft's build folder")
    add("--peer", type=peer, action="append", metavar="NAME=FOLDER", help="a vendors folder (default: all installed)")
    add("--only", choices=["kernels", "overheads"], help="take one kind of measurement")
    add("--application", type=application, action="append", metavar="NAME[=PATH]", help="time it instead")
    add("--rounds", type=int, default=3, help="processes for each figure (default: 3)")
    add("--json", type=Path, metavar="FILE", help="write every figure")
    add("--svg", type=Path, metavar="FILE", help="draw the kernels' speed-ups")
    arguments = parser.parse_args()
    arguments.kinds = [arguments.only] if arguments.only or arguments.application else ["kernels", "overheads"]
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.svg and "kernels" not in arguments.kinds:
        parser.error("--svg needs the kernels' times")
    if len({file.stem for file in arguments.files}) < len(arguments.files):
        parser.error("two workloads have the same name")
    if len(dict(arguments.peer or [])) < len(arguments.peer or []):
        parser.error("two peers have the same name")
    outputs = [path.parent for path in (arguments.json, arguments.svg) if path]
    for path in [*arguments.files, arguments.build / "bench", arguments.build / "vendors", *outputs]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def run(arguments: argparse.Namespace, scratch: Path) -> None:
    build = arguments.build.resolve()
    peers = dict(arguments.peer) if arguments.peer else installed_peers(scratch)
    if not peers:
        print("No other platform is installed, so Weft's results are compared with no other's. See --peer.")
    bench = Bench(build / "bench", {WEFT: build / "vendors", **peers}, scratch, arguments.rounds)
    tables: dict[str, Table] = {}
    if "kernels" in arguments.kinds:
        tables |= time_kernels(bench, arguments.files)
    if "overheads" in arguments.kinds:
        tables |= time_overheads(bench)
    if arguments.application:
        tables |= time_applications(bench, dict(arguments.application))
    cpus = len(os.sched_getaffinity(0))
    print(f"\nCPUs: {cpus}", *(f"{name}: {device}" for name, device in bench.devices.items()), sep="\n")
    if arguments.json:
        record = {"cpus": cpus, "devices": bench.devices, "rounds": bench.rounds, **tables}
        arguments.json.write_text(json.dumps(record, indent=2) + "\n")
    if bench.failures:
        sys.exit(f"Weft failed, or its results differ, in: {', '.join(dict.fromkeys(bench.failures))}")
    if arguments.svg:
        write_chart(tables["kernels_ms"], arguments.svg)


def main() -> None:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            run(arguments, Path(scratch))
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
