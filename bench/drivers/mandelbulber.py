#!/usr/bin/python3
"""Mandelbulber's full engine on its own examples, checked with its CPU engine. A figure is a whole process."""

import tempfile
from pathlib import Path

import numpy as np
from measure import Operation, block_means, is_close, output_of, time_operations
from PIL import Image

EXAMPLES = "/usr/share/mandelbulber2/examples"
SIZE = "160x120"
# The type of device can be set only in this file.
PREFERENCES = """# Mandelbulber settings file
# version 2.20
# only modified parameters
[main_parameters]
opencl_enabled true;
opencl_device_type cpu;
"""


def render(example: str, uses_opencl: bool) -> np.ndarray:
    with tempfile.TemporaryDirectory() as home:
        command = ["mandelbulber2", "--nogui", "-r", SIZE, "-f", "png", "-o", f"{home}/out.png"]
        if uses_opencl:
            Path(home, ".mandelbulber").mkdir()
            Path(home, ".mandelbulber/mandelbulber.ini").write_text(PREFERENCES)
            command.append("--gpu")
        log = output_of([*command, f"{EXAMPLES}/{example}.fract"], HOME=home, QT_QPA_PLATFORM="offscreen")
        if uses_opencl and "OpenCl - rendering image: 100%" not in log:
            raise SystemExit(f"Mandelbulber did not render with OpenCL:\n{log}")
        return np.asarray(Image.open(f"{home}/out.png"))


def picture(example: str) -> Operation:
    """The engines differ in precision and in their random numbers, so pixels are compared in blocks."""
    return Operation(
        lambda: render(example, True),
        lambda: is_close(block_means(render(example, True)), block_means(render(example, False)), 0.05, 0.02),
    )


time_operations({example: picture(example) for example in ("mandelbulb001", "mandelbox001", "benchmark")})
