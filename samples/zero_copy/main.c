// A kernel works on the program's own array. On Weft nothing is copied, whatever the array's alignment.
#include "sample.h"

enum { COUNT = 1 << 22 };

int main(void) {
    static int values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = i;

    Sample sample = sample_open(sample_device());
    cl_kernel kernel = sample_kernel(&sample, "zero_copy/zero_copy.cl", "triple");
    cl_mem buffer = sample_buffer(&sample, CL_MEM_USE_HOST_PTR, sizeof values, values);
    SET_ARG(kernel, 0, buffer);
    CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));

    // Mapping hands the array back to the host. A device with its own memory would copy it now.
    cl_int status;
    cl_event event;
    int *mapped =
        clEnqueueMapBuffer(sample.queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof values, 0, NULL, &event, &status);
    CHECK(status);
    printf("Mapping %zu MiB took %.3f ms\n", sizeof values >> 20, sample_milliseconds(event));
    size_t wrong = mapped != values;
    for (int i = 0; i < COUNT; i++) wrong += values[i] != 3 * i;

    CHECK(clEnqueueUnmapMemObject(sample.queue, buffer, mapped, 0, NULL, NULL));
    CHECK(clFinish(sample.queue));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    return sample_verdict(wrong);
}
