#!/usr/bin/python3
"""OpenCV's operations on a UMat of 1920x1080, checked with its own CPU code."""

import os
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from measure import Operation, is_close, seconds_of, time_operations

WIDTH, HEIGHT = 1920, 1080

os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"
opening_seconds = seconds_of(lambda: cv2.ocl.useOpenCL() and cv2.UMat(np.zeros(1)))
if not cv2.ocl.useOpenCL():
    raise SystemExit("OpenCV finds no OpenCL device")

random = np.random.default_rng(1)
coarse = random.integers(0, 256, (HEIGHT // 8, WIDTH // 8, 3), np.uint8)
colour = cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
real = grey.astype(np.float32)
square = real[:512, :512].copy()
rotation = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 20, 1)
weights = random.random((5, 5), np.float32) / 12


def operation(image: np.ndarray, function: Callable[[Any], Any], tolerance: float = 1e-4) -> Operation:
    """OpenCV's two implementations round differently, and treat a few pixels at borders differently."""
    on_device = cv2.UMat(image)

    def is_right() -> bool:
        result = function(on_device)
        result = result.get() if isinstance(result, cv2.UMat) else np.array(result)
        return is_close(result, np.array(function(image)), tolerance, 0.005)

    return Operation(lambda: (function(on_device), cv2.ocl.finish()), is_right)


LEVELS = 2 / 255
time_operations(
    {
        "grey": operation(colour, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY), LEVELS),
        "hsv": operation(colour, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2HSV), LEVELS),
        "gaussian": operation(grey, lambda x: cv2.GaussianBlur(x, (7, 7), 1.5), LEVELS),
        "gaussian_colour": operation(colour, lambda x: cv2.GaussianBlur(x, (5, 5), 1.5), LEVELS),
        "box": operation(grey, lambda x: cv2.blur(x, (5, 5)), LEVELS),
        "sobel": operation(grey, lambda x: cv2.Sobel(x, cv2.CV_32F, 1, 0)),
        "resize": operation(colour, lambda x: cv2.resize(x, (1280, 720)), LEVELS),
        "warp": operation(colour, lambda x: cv2.warpAffine(x, rotation, (WIDTH, HEIGHT)), LEVELS),
        "erode": operation(grey, lambda x: cv2.erode(x, np.ones((5, 5), np.uint8))),
        "median": operation(grey, lambda x: cv2.medianBlur(x, 5)),
        "bilateral": operation(grey, lambda x: cv2.bilateralFilter(x, 5, 30, 3), LEVELS),
        "filter": operation(real, lambda x: cv2.filter2D(x, -1, weights)),
        "equalise": operation(grey, cv2.equalizeHist, LEVELS),
        "threshold": operation(grey, lambda x: cv2.threshold(x, 100, 255, cv2.THRESH_BINARY)[1]),
        "blend": operation(colour, lambda x: cv2.addWeighted(x, 0.3, x, 0.5, 2), LEVELS),
        "pyramid": operation(grey, cv2.pyrDown, LEVELS),
        "integral": operation(grey, cv2.integral),
        "sum": operation(real, cv2.sumElems),
        "extremes": operation(real, lambda x: cv2.minMaxLoc(x)[:2]),
        "transpose": operation(real, cv2.transpose),
        "dft": operation(square, lambda x: cv2.dft(x, flags=cv2.DFT_COMPLEX_OUTPUT)),
        "harris": operation(grey, lambda x: cv2.cornerHarris(x, 3, 3, 0.04)),
        "clahe": operation(grey, cv2.createCLAHE().apply, LEVELS),
        "canny": operation(grey, lambda x: cv2.Canny(x, 50, 150)),
    },
    opening_seconds,
)
