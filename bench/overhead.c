// Measures what the host API itself costs on the first OpenCL device. With an argument, it stops after start-up.
#include "host.h"

#include <string.h>

enum { LARGE_BYTES = 256 << 20, SMALL_ITEMS = 256, BURST = 1000 };

static Sample host;
static cl_kernel counter;
static cl_mem small, large, other;
static char *memory;
static cl_int launches;

static void launch(cl_kernel kernel, cl_event *event) {
    const size_t items = SMALL_ITEMS;
    CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
}

static void count(cl_event *event) {
    launch(counter, event);
    launches++;
}

static cl_kernel build_kernel(const char *source, cl_mem argument) {
    cl_program program = host_build(&host, source, "");
    cl_kernel kernel = host_kernel(program, "k");
    CHECK(clReleaseProgram(program));
    SET_ARG(kernel, 0, argument);
    return kernel;
}

static void launch_and_wait(void) {
    count(NULL);
    CHECK(clFinish(host.queue));
}

static void launch_burst(void) {
    for (int i = 0; i < BURST; i++) {
        cl_event event;
        count(&event);
        CHECK(clReleaseEvent(event));
    }
    CHECK(clFinish(host.queue));
}

static void launch_and_read(void) {
    cl_int seen;
    count(NULL);
    CHECK(clEnqueueReadBuffer(host.queue, small, CL_TRUE, 0, sizeof seen, &seen, 0, NULL, NULL));
    if (seen != launches) fail("read %d after %d launches", seen, launches);
}

static void map_and_unmap(void) {
    cl_int status;
    void *mapped = clEnqueueMapBuffer(host.queue, large, CL_TRUE, CL_MAP_READ, 0, LARGE_BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    CHECK(clEnqueueUnmapMemObject(host.queue, large, mapped, 0, NULL, NULL));
    CHECK(clFinish(host.queue));
}

static void write_large(void) {
    CHECK(clEnqueueWriteBuffer(host.queue, large, CL_TRUE, 0, LARGE_BYTES, memory, 0, NULL, NULL));
}

static void copy_large(void) {
    CHECK(clEnqueueCopyBuffer(host.queue, large, other, 0, 0, LARGE_BYTES, 0, NULL, NULL));
    CHECK(clFinish(host.queue));
}

static cl_mem new_large(void) { return sample_buffer(&host, CL_MEM_COPY_HOST_PTR, LARGE_BYTES, memory); }

static void create_large(void) { CHECK(clReleaseMemObject(new_large())); }

static void build_new_source(void) {
    static int builds;
    char source[160];
    snprintf(source, sizeof source,
             "kernel void k(global float *x) { int i = get_global_id(0); x[i] = sin(x[i]) + %d; }", builds++);
    cl_kernel kernel = build_kernel(source, other);
    launch(kernel, NULL);
    CHECK(clFinish(host.queue));
    CHECK(clReleaseKernel(kernel));
}

// Not from getrusage, whose peak includes the process that started this one.
static double peak_megabytes(void) {
    static const char label[] = "VmHWM:";
    char line[256];
    double kilobytes = 0;
    FILE *file = fopen("/proc/self/status", "r");
    if (!file) fail("/proc/self/status: %m");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) kilobytes = strtod(line + strlen(label), NULL);
    fclose(file);
    return kilobytes / 1024;
}

static void measure_start_up(void) {
    static cl_int zeros[SMALL_ITEMS];
    double start = now_ms();
    host = host_open();
    report("open_context_ms", now_ms() - start);
    small = sample_buffer(&host, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros);
    counter = build_kernel("kernel void k(global int *x) { x[get_global_id(0)] += 1; }", small);
    launch_and_read();
    report("first_result_ms", now_ms() - start);
    report("host_process_mb", peak_megabytes());
}

static void measure(const char *name, void (*step)(void), size_t repetitions, double units_per_ms) {
    double *times = allocate(repetitions * sizeof *times);
    for (size_t i = 0; i < repetitions; i++) {
        double start = now_ms();
        step();
        times[i] = now_ms() - start;
    }
    report(name, median(times, repetitions) * units_per_ms);
    free(times);
}

int main(int argc, char **argv) {
    (void)argv;
    measure_start_up();
    if (argc > 1) return EXIT_SUCCESS;
    measure("launch_and_wait_us", launch_and_wait, 5000, 1e3);
    measure("launch_in_burst_us", launch_burst, 20, 1e3 / BURST);
    measure("launch_and_read_us", launch_and_read, 5000, 1e3);
    memory = memset(allocate(LARGE_BYTES), 1, LARGE_BYTES);
    large = new_large();
    other = new_large();
    measure("map_and_unmap_us", map_and_unmap, 1000, 1e3);
    measure("write_256mb_ms", write_large, 7, 1);
    measure("copy_256mb_ms", copy_large, 7, 1);
    measure("create_256mb_ms", create_large, 5, 1);
    measure("build_new_source_ms", build_new_source, 7, 1);
    return EXIT_SUCCESS;
}
