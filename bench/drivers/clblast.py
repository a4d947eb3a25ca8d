#!/usr/bin/python3
"""CLBlast's matrix products, checked with NumPy."""

import numpy as np
from library import Library, handle
from measure import Operation, is_close, time_operations

ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112
PREFIXES = {"float32": "S", "float64": "D"}

blas = Library("libclblast.so.1")
random = np.random.default_rng(1)


def product(kind: str, side: int, layout: int, by_vector: bool) -> Operation:
    left = random.random((side, side)).astype(kind)
    right = random.random(side if by_vector else (side, side)).astype(kind)
    arrays = [blas.upload(values) for values in (left, right, right)]
    real = np.ctypeslib.as_ctypes_type(kind)
    a, b, c = ((handle(array.data), 0, side if array.ndim == 2 else 1) for array in arrays)
    name = f"CLBlast{PREFIXES[kind]}{'gemv' if by_vector else 'gemm'}"
    shape = (layout, side, side) if by_vector else (layout, PLAIN, side, side, side)
    rows = (left if layout == PLAIN else left.T)[::17]
    return Operation(
        lambda: blas.call(name, ROW_MAJOR, *shape, real(1), *a, *b, real(0), *c, blas.queue_list, None),
        lambda: is_close(arrays[2].get()[::17], rows @ right, 1e-5),
    )


time_operations(
    {
        "sgemm_256": product("float32", 256, PLAIN, False),
        "sgemm_1024": product("float32", 1024, PLAIN, False),
        "dgemm_1024": product("float64", 1024, PLAIN, False),
        "sgemv_2048": product("float32", 2048, PLAIN, True),
        "sgemv_transposed_2048": product("float32", 2048, TRANSPOSED, True),
    },
    blas.opening_seconds,
)
