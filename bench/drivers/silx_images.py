#!/usr/bin/env python3
"""silx's SIFT, which must find a known shift, and its median filter, checked with SciPy's."""

import time

import numpy as np
from measure import Operation, time_operations
from scipy import ndimage
from silx.opencl import medfilt, sift

SIDE, SHIFT, WINDOW = 512, 8, 5

image = ndimage.gaussian_filter(np.random.default_rng(1).random((SIDE, SIDE), np.float32), 3)

start = time.perf_counter()
finder = sift.SiftPlan(template=image, devicetype="CPU")
median = medfilt.MedianFilter2D(image.shape, WINDOW, devicetype="CPU")
opening_seconds = time.perf_counter() - start


def finds_the_shift() -> bool:
    points, shifted = finder.keypoints(image), finder.keypoints(np.roll(image, SHIFT, axis=1))
    pairs = sift.MatchPlan(devicetype="CPU").match(points, shifted)
    return np.count_nonzero(np.abs(pairs[:, 1].x - pairs[:, 0].x - SHIFT) < 0.1) > 0.8 * len(points) > 0


time_operations(
    {
        "sift": Operation(lambda: finder.keypoints(image), finds_the_shift),
        "median": Operation(
            lambda: median.medfilt2d(image),
            lambda: np.array_equal(median.medfilt2d(image), ndimage.median_filter(image, WINDOW, mode="nearest")),
        ),
    },
    opening_seconds,
)
