"""Times other people's programs through the scripts in drivers/, from empty caches and then from warm ones."""

import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from platforms import Bench, Figures
from tables import Row, Table, format_heading, format_row, format_summary, speed_ups

DRIVERS = Path(__file__).resolve().parent / "drivers"
TIMEOUT_SECONDS = 900
COLD = "cold_ms"


class Application(NamedTuple):
    command: list[str]
    needs: str = ""  # a last argument, which the user gives


APPLICATIONS = {
    "pyopencl": Application(["suite.py", "test/test_clmath.py", "test/test_clrandom.py"], "its source"),
    "clblast": Application(["clblast.py"]),
    "hashcat": Application(["hashcat.py"]),
    "ffmpeg": Application(["ffmpeg.py"]),
    "opencv": Application(["opencv.py"]),
    "opencv_dnn": Application(["opencv_dnn.py"], "a classifier in ONNX form"),
    "tinygrad": Application(["suite.py", "test/test_ops.py", "-k", "gemm or matmul or softmax or sum"], "its source"),
    "clfft": Application(["clfft.py"]),
    "darktable": Application(["darktable.py"]),
    "luxcore": Application(["luxcore.py"]),
    "mandelbulber": Application(["mandelbulber.py"]),
    "openmm": Application(["openmm_water.py"]),
    "pyfai": Application(["pyfai_rings.py"]),
    "sasmodels": Application(["sasmodels_curves.py"]),
    "silx": Application(["silx_images.py"]),
}


def time_application(bench: Bench, name: str, inputs: list[Path]) -> tuple[Row, Table]:
    driver, *arguments = APPLICATIONS[name].command
    cold: Row = {}
    steady: Table = {}
    for platform in bench.platforms:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as cache:
            runs: list[Figures] = []
            while len(runs) <= bench.rounds and all(runs):
                runs.append(bench.measure(name, platform, Path(cache), DRIVERS / driver, *arguments, *inputs))
        if all(runs):
            cold[platform] = runs[0].pop(COLD)
            for label in (label for label in runs[0] if all(label in run for run in runs)):
                steady.setdefault(label.removesuffix("_ms"), {})[platform] = median(run[label] for run in runs[1:])
    return cold, steady


def time_applications(bench: Bench, inputs: dict[str, list[Path]]) -> dict[str, Table]:
    bench.timeout_seconds = TIMEOUT_SECONDS
    cold: Table = {}
    steady: dict[str, Table] = {}
    for name, paths in inputs.items():
        print(format_heading(f"{name}, ms", bench.platforms), flush=True)
        cold[name], steady[name] = time_application(bench, name, paths)
        for label, row in {"cold start": cold[name], **steady[name]}.items():
            print(format_row(label, row, bench.platforms))
        print(format_summary("Steady state", steady[name]), flush=True)
    print("\n" + format_summary("Applications from a cold cache", cold))
    if means := [geometric_mean(ratios.values()) for table in steady.values() if (ratios := speed_ups(table))]:
        print(f"Applications in steady state: {geometric_mean(means):.2f}x (geometric mean), worst {min(means):.2f}x")
    return {"applications_cold_ms": cold} | {f"{name}_ms": table for name, table in steady.items()}
