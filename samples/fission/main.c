// Shows how a kernel scales, by running it on sub-devices of 1, 2, 4... compute units.
#include "sample.h"

#include <math.h>

enum { COUNT = 1 << 18, ROUNDS = 1000, RUNS = 5 };

static cl_uint scramble(cl_uint x) {
    for (int i = 0; i < ROUNDS; i++) x = (x ^ x >> 15) * 0x2c1b3c6du + 1;
    return x;
}

static double best_time(cl_device_id device, size_t *wrong) {
    static cl_uint results[COUNT];
    Sample sample = sample_open(device);
    cl_kernel kernel = sample_kernel(&sample, "fission/fission.cl", "scramble");
    cl_mem buffer = sample_buffer(&sample, CL_MEM_WRITE_ONLY, sizeof results, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, (cl_int){ROUNDS});
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        cl_event event;
        CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, &event));
        best = fmin(best, sample_milliseconds(event));
    }
    CHECK(clEnqueueReadBuffer(sample.queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    for (cl_uint i = 0; i < COUNT; i += 101) *wrong += results[i] != scramble(i);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    return best;
}

int main(void) {
    cl_device_id whole = sample_device();
    cl_uint all_units;
    CHECK(clGetDeviceInfo(whole, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof all_units, &all_units, NULL));
    size_t wrong = 0;
    double first = 0;
    for (cl_uint wanted = 1; wanted < 2 * all_units; wanted *= 2) {
        cl_uint units = wanted < all_units ? wanted : all_units;
        const cl_device_partition_property split[] = {CL_DEVICE_PARTITION_BY_COUNTS, units,
                                                      CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
        cl_device_id part = whole;
        if (units < all_units) CHECK(clCreateSubDevices(whole, split, 1, &part, NULL));
        double time = best_time(part, &wrong);
        if (units == 1) first = time;
        printf("%3u of %u compute units: %7.2f ms, speed-up %.2f\n", units, all_units, time, first / time);
        CHECK(clReleaseDevice(part));
    }
    return sample_verdict(wrong);
}
