"""Works out pi as the area under 4 / (1 + x^2), with a kernel of our own and one of PyOpenCL's reductions."""

import math
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void strips(global float *area) {
    float width = 1.0f / get_global_size(0), x = (get_global_id(0) + 0.5f) * width;
    area[get_global_id(0)] = 4 * width / (1 + x * x);
}
"""


def main() -> int:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    print(f"Device: {queue.device.name} ({queue.device.platform.name})")
    areas = cl_array.empty(queue, 1 << 20, np.float32)
    cl.Program(context, SOURCE).build().strips(queue, areas.shape, None, areas.data)
    pi = float(cl_array.sum(areas).get())
    right = abs(pi - math.pi) < 1e-4
    print(f"pi = {pi:.5f}\n{'The results are right.' if right else 'FAILED'}")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
