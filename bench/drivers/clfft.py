#!/usr/bin/python3
"""clFFT's complex transforms, checked with NumPy's."""

import ctypes
import math

import numpy as np
from library import Library, handle
from measure import Operation, is_close, time_operations

FORWARD, OUT_OF_PLACE = -1, 2
POINTS = 1 << 20

fft = Library("libclFFT.so.2")
fft.call("clfftSetup", None)
random = np.random.default_rng(1)


def transform(*lengths: int) -> Operation:
    batch = max(POINTS // math.prod(lengths), 1)
    values = random.standard_normal((batch, *lengths, 2), np.float32).view(np.complex64)[..., 0]
    source, target = fft.upload(values), fft.upload(values)
    plan, sizes = ctypes.c_size_t(), (ctypes.c_size_t * len(lengths))(*reversed(lengths))
    fft.call("clfftCreateDefaultPlan", ctypes.byref(plan), handle(fft.context), len(lengths), sizes)
    fft.call("clfftSetPlanBatchSize", plan, batch)
    fft.call("clfftSetResultLocation", plan, OUT_OF_PLACE)
    buffers = [ctypes.byref(handle(array.data)) for array in (source, target)]
    return Operation(
        lambda: fft.call("clfftEnqueueTransform", plan, FORWARD, 1, fft.queue_list, 0, None, None, *buffers, None),
        lambda: is_close(target.get(), np.fft.fftn(values, axes=range(1, values.ndim)), 1e-4),
    )


shapes = [(64,), (1000,), (4096,), (65536,), (1024, 1024)]
time_operations({"fft_" + "x".join(map(str, shape)): transform(*shape) for shape in shapes}, fft.opening_seconds)
fft.call("clfftTeardown")
