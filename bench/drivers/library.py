"""Calls a C library that takes an OpenCL queue and buffers."""

import ctypes
import time

import numpy as np
import pyopencl as cl
import pyopencl.array


class Library:
    def __init__(self, name: str) -> None:
        self.functions = ctypes.CDLL(name)
        start = time.perf_counter()
        self.context = cl.create_some_context(interactive=False)
        self.queue = cl.CommandQueue(self.context)
        self.opening_seconds = time.perf_counter() - start
        self.arrays: list[cl.array.Array] = []  # a bare handle does not keep its buffer alive
        self.queue_list = ctypes.byref(handle(self.queue))

    def upload(self, values: np.ndarray) -> cl.array.Array:
        self.arrays.append(cl.array.to_device(self.queue, values))
        return self.arrays[-1]

    def call(self, name: str, *arguments: object) -> None:
        """Integers go as 64 bits, which also serves narrower parameters on x86-64."""
        widened = (ctypes.c_size_t(value) if isinstance(value, int) else value for value in arguments)
        if status := getattr(self.functions, name)(*widened):
            raise SystemExit(f"{name} failed with status {status}")
        self.queue.finish()


def handle(thing: cl.Buffer | cl.CommandQueue | cl.Context) -> ctypes.c_void_p:
    return ctypes.c_void_p(thing.int_ptr)
