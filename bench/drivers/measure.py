"""Times an application's operations, and prints the figures in the form that run.py reads."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np

STEADY_SECONDS = 0.6
FEWEST_RUNS = 3


@dataclass
class Operation:
    run: Callable[[], object]  # waits for the device
    is_right: Callable[[], bool]  # about the last run


def report(name: str, seconds: float) -> None:
    print(f"{name}_ms: {seconds * 1000:.6f}", flush=True)


def report_checked(name: str, seconds: float, is_right: bool) -> None:
    if is_right:
        report(name, seconds)
    else:
        print(f"Wrong: {name}", flush=True)


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def steady_seconds(action: Callable[[], object]) -> float:
    times: list[float] = []
    end = time.perf_counter() + STEADY_SECONDS
    while len(times) < FEWEST_RUNS or time.perf_counter() < end:
        times.append(seconds_of(action))
    return median(times)


def is_close(result: np.ndarray, expected: np.ndarray, tolerance: float, strays: float = 0) -> bool:
    """The tolerance is relative to the largest expected value. `strays` is the share that may miss it."""
    close = np.abs(result - expected * 1.0) <= tolerance * np.abs(expected).max()
    return bool(1 - close.mean() <= strays)


def block_means(picture: np.ndarray, side: int = 8) -> np.ndarray:
    """Takes the noise out of a picture that is made with random numbers."""
    height, width, channels = picture.shape
    return picture.reshape(height // side, side, width // side, side, channels).mean(axis=(1, 3))


def output_of(command: list[str], **variables: str) -> str:
    done = subprocess.run(
        command,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{command[0]} failed with status {done.returncode}:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def chosen(names: list[str]) -> list[str]:
    """Those on the command line, or else all."""
    return [name for name in names if name in sys.argv] or names


def time_operations(operations: dict[str, Operation], opening_seconds: float = 0) -> None:
    names = chosen(list(operations))
    report("cold", opening_seconds + sum(seconds_of(operations[name].run) for name in names))
    for name in names:
        report_checked(name, steady_seconds(operations[name].run), operations[name].is_right())
