// Adds two vectors.
#include "sample.h"

enum { COUNT = 1000 };

int main(void) {
    static float a[COUNT], b[COUNT], sum[COUNT];
    for (int i = 0; i < COUNT; i++) a[i] = i, b[i] = 2 * i;

    Sample sample = sample_open(sample_device());
    cl_kernel kernel = sample_kernel(&sample, "hello/hello.cl", "add");
    cl_mem buffers[] = {
        sample_buffer(&sample, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof a, a),
        sample_buffer(&sample, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof b, b),
        sample_buffer(&sample, CL_MEM_WRITE_ONLY, sizeof sum, NULL),
    };
    for (int i = 0; i < 3; i++) SET_ARG(kernel, i, buffers[i]);
    CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(sample.queue, buffers[2], CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL));

    size_t wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += sum[i] != 3 * i;
    for (int i = 0; i < 3; i++) CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    return sample_verdict(wrong);
}
