// Times math functions on the first OpenCL platform, in nanoseconds a call over all cores. Each argument is a call
// in x and y, such as "pow(x, y)". The first may be build options instead.
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

// The least of many short runs holds on a busy machine too.
enum { ITEMS = 3072, STEPS = 256, RUNS = 100 };

static const char *options = "";

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

// The arguments stay within (0.1, 1), which is inside nearly every domain.
static double time_call(const char *type, const char *call) {
    char source[1024];
    snprintf(source, sizeof source,
             "typedef %s T;"
             "kernel void k(global T *out, int steps) {"
             "    T x = (T)0.1f + (int)get_global_id(0) * (T)0x1p-15f, y = 1 - x, t, sum = 0;"
             "    for (int step = 0; step < steps; step++, x += (T)0x1p-10f) sum += (%s);"
             "    out[get_global_id(0)] = sum;"
             "}",
             type, call);
    cl_kernel kernel = build_kernel(source, options);
    cl_mem out = new_buffer(ITEMS * sizeof(double), NULL);
    cl_int steps = STEPS;
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, steps);
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = seconds();
        launch(kernel, ITEMS, 0);
        assert_ok(clFinish(cl.queue));
        best = fmin(best, seconds() - start);
    }
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
    return best * 1e9 / ITEMS / STEPS;
}

int main(int argc, char **argv) {
    char **calls = argv + 1;
    if (argc > 1 && argv[1][0] == '-') options = *calls++;
    if (open_host(NULL) != 0) return 1;
    printf("%-24s %8s %8s\n", "call", "float", "double");
    for (; *calls; calls++)
        printf("%-24s %8.3f %8.3f\n", *calls, time_call("float", *calls), time_call("double", *calls));
    return close_host(NULL);
}
