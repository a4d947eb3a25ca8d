#!/usr/bin/python3
"""usage: opencv_dnn.py NETWORK.onnx
An image classifier on OpenCV's OpenCL target, checked with its CPU target."""

import os
import sys

import cv2
import numpy as np
from measure import Operation, is_close, seconds_of, time_operations

os.environ |= {"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1"}
opening_seconds = seconds_of(cv2.ocl.useOpenCL)
if not cv2.ocl.useOpenCL():
    raise SystemExit("OpenCV finds no OpenCL device")

picture = np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32)
on_device, on_host = (cv2.dnn.readNetFromONNX(sys.argv[1]) for _ in range(2))
on_device.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)


def classify(network: "cv2.dnn.Net") -> np.ndarray:
    network.setInput(picture)
    return network.forward()


forward = Operation(lambda: classify(on_device), lambda: is_close(classify(on_device), classify(on_host), 1e-3))
time_operations({"classify": forward}, opening_seconds)
