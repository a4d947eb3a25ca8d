// Runs a SPIR-V module, which the build makes with: weft compile collatz.cl -o collatz.spv
#include "sample.h"

enum { COUNT = 10000 };

static int collatz(cl_ulong n) { return n == 1 ? 0 : 1 + collatz(n % 2 ? 3 * n + 1 : n / 2); }

int main(void) {
    static int steps[COUNT];
    Sample sample = sample_open(sample_device());
    size_t size;
    cl_int status;
    char *module = sample_read(sample_path(".", "collatz.spv"), &size);
    cl_program program = clCreateProgramWithIL(sample.context, module, size, &status);
    CHECK(status);
    free(module);

    cl_kernel kernel = sample_build(&sample, program, "collatz");
    cl_mem buffer = sample_buffer(&sample, CL_MEM_WRITE_ONLY, sizeof steps, NULL);
    SET_ARG(kernel, 0, buffer);
    CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(sample.queue, buffer, CL_TRUE, 0, sizeof steps, steps, 0, NULL, NULL));

    size_t wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += steps[i] != collatz(i + 1);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    return sample_verdict(wrong);
}
