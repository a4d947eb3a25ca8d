#include "host.h"

#include <stdarg.h>
#include <time.h>

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) fail("there is no memory for %zu bytes", size);
    return memory;
}

void report(const char *name, double value) { printf("%s: %.6g\n", name, value); }

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

Sample host_open(void) {
    cl_int status;
    Sample host = {.device = sample_device()};
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, &status);
    CHECK(status);
    host.queue = clCreateCommandQueueWithProperties(host.context, host.device, NULL, &status);
    CHECK(status);
    return host;
}

cl_program host_build(const Sample *host, const char *source, const char *options) {
    static char log[1 << 16];
    cl_int status;
    cl_program program = clCreateProgramWithSource(host->context, 1, &source, NULL, &status);
    CHECK(status);
    status = clBuildProgram(program, 1, &host->device, options, NULL, NULL);
    if (status == CL_SUCCESS) return program;
    clGetProgramBuildInfo(program, host->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fail("the build gave error %d\n%s", status, log);
}

cl_kernel host_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    if (status != CL_SUCCESS) fail("creating the kernel %s gave error %d", name, status);
    return kernel;
}
