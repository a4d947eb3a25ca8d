#!/usr/bin/env python3
"""sasmodels' scattering curves with a spread of sizes, checked with its own CPU code."""

import os
import tempfile
from functools import cache
from typing import Any

import numpy as np
from measure import Operation, is_close, time_operations

compiled_models = tempfile.TemporaryDirectory()
os.environ |= {"SAS_OPENCL": "0:0", "SAS_DLL_PATH": compiled_models.name}

from sasmodels.core import load_model  # noqa: E402 - it reads the variables on import
from sasmodels.direct_model import call_kernel  # noqa: E402

POINTS = np.logspace(-3, -0.5, 1024)
CHECKED = slice(None, None, 64)


def curve(name: str, precision: str, size: str, sizes: int) -> Operation:
    spread = {f"{size}_pd": 0.1, f"{size}_pd_n": sizes}

    @cache
    def on_device() -> Any:
        return load_model(name, dtype=precision, platform="ocl").make_kernel([POINTS])

    def is_right() -> bool:
        on_host = load_model(name, dtype="double", platform="dll").make_kernel([POINTS[CHECKED]])
        ratios = call_kernel(on_device(), spread)[CHECKED] / call_kernel(on_host, spread)
        # sasmodels falls back on its CPU code if OpenCL fails.
        return type(on_device()) is not type(on_host) and is_close(ratios, np.ones(1), 1e-3)

    return Operation(lambda: call_kernel(on_device(), spread), is_right)


time_operations(
    {
        "sphere": curve("sphere", "single", "radius", 200),
        "cylinder": curve("cylinder", "single", "radius", 35),
        "cylinder_double": curve("cylinder", "double", "radius", 35),
        "parallelepiped": curve("parallelepiped", "single", "length_a", 3),
        "necklace_double": curve("pearl_necklace", "double", "radius", 35),
    }
)
