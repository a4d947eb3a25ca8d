// Running sums in local memory: scan each group, scan the groups' totals, then add those back.
#include "sample.h"

enum { GROUP = 256, COUNT = GROUP * GROUP };

static void run(const Sample *sample, cl_kernel kernel, cl_mem values, cl_mem totals, size_t count) {
    SET_ARG(kernel, 0, values);
    SET_ARG(kernel, 1, totals);
    CHECK(clEnqueueNDRangeKernel(sample->queue, kernel, 1, NULL, &count, &(size_t){GROUP}, 0, NULL, NULL));
}

int main(void) {
    static cl_uint input[COUNT], output[COUNT];
    for (cl_uint i = 0; i < COUNT; i++) input[i] = i * i % 97;

    Sample sample = sample_open(sample_device());
    cl_kernel scan = sample_kernel(&sample, "prefix_scan/prefix_scan.cl", "scan_groups");
    cl_kernel add = sample_kernel(&sample, "prefix_scan/prefix_scan.cl", "add_totals");
    cl_mem values = sample_buffer(&sample, CL_MEM_COPY_HOST_PTR, sizeof input, input);
    cl_mem totals = sample_buffer(&sample, CL_MEM_READ_WRITE, GROUP * sizeof(cl_uint), NULL);
    cl_mem total = sample_buffer(&sample, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL);
    CHECK(clSetKernelArg(scan, 2, GROUP * sizeof(cl_uint), NULL));
    run(&sample, scan, values, totals, COUNT);
    run(&sample, scan, totals, total, GROUP);
    run(&sample, add, values, totals, COUNT);
    CHECK(clEnqueueReadBuffer(sample.queue, values, CL_TRUE, 0, sizeof output, output, 0, NULL, NULL));

    size_t wrong = 0;
    for (cl_uint i = 0, sum = 0; i < COUNT; i++) wrong += output[i] != (sum += input[i]);
    CHECK(clReleaseMemObject(values));
    CHECK(clReleaseMemObject(totals));
    CHECK(clReleaseMemObject(total));
    CHECK(clReleaseKernel(scan));
    CHECK(clReleaseKernel(add));
    sample_close(&sample);
    return sample_verdict(wrong);
}
