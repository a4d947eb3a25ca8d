#!/usr/bin/env python3
"""pyFAI's azimuthal integration of a million pixels, checked with its own CPU code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from measure import Operation, is_close, time_operations
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

SIDE, PIXEL, BINS = 1024, 1e-4, 1000

detector = Detector(PIXEL, PIXEL, max_shape=(SIDE, SIDE))
integrator = AzimuthalIntegrator(0.1, 0.3 * SIDE * PIXEL, 0.4 * SIDE * PIXEL, detector=detector, wavelength=1e-10)
rings = 1000 + 800 * np.sin(integrator.center_array(unit="2th_rad") * 60)
image = np.random.default_rng(1).poisson(rings).astype(np.int32)


def operation(function: Callable[..., Any], split: str, algorithm: str, **options: object) -> Operation:
    def run(implementation: str) -> Any:
        return function(image, BINS, method=(split, algorithm, implementation), **options)

    def is_right() -> bool:
        result = run("opencl")
        # pyFAI falls back on its CPU code if OpenCL fails.
        return result.method.impl_lower == "opencl" and is_close(result.intensity, expected, 1e-3)

    expected = run("cython").intensity
    return Operation(lambda: run("opencl"), is_right)


time_operations(
    {
        "histogram": operation(integrator.integrate1d, "no", "histogram"),
        "sparse": operation(integrator.integrate1d, "bbox", "csr"),
        "sigma_clip": operation(integrator.sigma_clip, "no", "csr", error_model="azimuthal"),
        "median": operation(integrator.medfilt1d_ng, "no", "csr"),
    }
)
