// Times one workload file on the first OpenCL device, then saves its results or compares them with saved ones.
#include "description.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { MIN_RUNS = 3, MAX_RUNS = 200, TIMED_MS = 400 };

static const size_t origin[3];
static Sample host;
static Workload workload;

// Every platform gets the same numbers.
static uint32_t next_random(void) {
    static uint64_t state = 0x9E3779B97F4A7C15U;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 32;
}

static bool is_real(const Buffer *buffer) { return buffer->type == TYPE_F32 || buffer->type == TYPE_F64; }

static double element(const Buffer *buffer, const void *data, size_t i) {
    switch (buffer->type) {
    case TYPE_U8: return ((const uint8_t *)data)[i];
    case TYPE_U32: return ((const uint32_t *)data)[i];
    case TYPE_F32: return ((const float *)data)[i];
    default: return ((const double *)data)[i];
    }
}

static void fill_element(Buffer *buffer, size_t i) {
    uint32_t whole = next_random();
    if (buffer->fill == FILL_BELOW) whole %= buffer->fill_parameter;
    if (buffer->fill == FILL_RAMP) whole = i * buffer->fill_parameter;
    double real = buffer->fill == FILL_RANDOM ? (whole >> 8) * 0x1p-24 : whole;
    switch (buffer->type) {
    case TYPE_U8: ((uint8_t *)buffer->initial)[i] = whole; break;
    case TYPE_U32: ((uint32_t *)buffer->initial)[i] = whole; break;
    case TYPE_F32: ((float *)buffer->initial)[i] = real; break;
    default: ((double *)buffer->initial)[i] = real;
    }
}

static void create_memory(Buffer *buffer) {
    const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    buffer->initial = allocate(buffer->bytes);
    for (size_t i = 0; buffer->fill != FILL_ZERO && i < buffer->count; i++) fill_element(buffer, i);
    if (!buffer->region[0]) {
        buffer->memory = sample_buffer(&host, flags, buffer->bytes, buffer->initial);
        return;
    }
    cl_int status;
    cl_image_format format = {CL_RGBA, is_real(buffer) ? CL_FLOAT : CL_UNORM_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = buffer->region[0], .image_height = buffer->region[1]};
    buffer->memory = clCreateImage(host.context, flags, &format, &shape, buffer->initial, &status);
    CHECK(status);
}

static void restore(const Buffer *b) {
    if (b->region[0])
        CHECK(clEnqueueWriteImage(host.queue, b->memory, CL_TRUE, origin, b->region, 0, 0, b->initial, 0, NULL, NULL));
    else
        CHECK(clEnqueueWriteBuffer(host.queue, b->memory, CL_TRUE, 0, b->bytes, b->initial, 0, NULL, NULL));
}

static void *read_back(const Buffer *b) {
    void *data = allocate(b->bytes);
    if (b->region[0])
        CHECK(clEnqueueReadImage(host.queue, b->memory, CL_TRUE, origin, b->region, 0, 0, data, 0, NULL, NULL));
    else
        CHECK(clEnqueueReadBuffer(host.queue, b->memory, CL_TRUE, 0, b->bytes, data, 0, NULL, NULL));
    return data;
}

static void create_kernel(Launch *launch, cl_program program) {
    launch->kernel = host_kernel(program, launch->name);
    for (cl_uint i = 0; i < launch->argument_count; i++) {
        const Argument *argument = &launch->arguments[i];
        const void *value = argument->buffer ? (const void *)&argument->buffer->memory : &argument->value;
        cl_int status = clSetKernelArg(launch->kernel, i, argument->size, argument->is_local ? NULL : value);
        if (status != CL_SUCCESS) fail("argument %u of %s gave error %d", i, launch->name, status);
    }
}

static void enqueue(const Launch *launch) {
    const size_t *local = launch->local[0] ? launch->local : NULL;
    for (cl_int step = 0; (size_t)step < launch->times; step++) {
        for (cl_uint i = 0; i < launch->argument_count; i++)
            if (launch->arguments[i].is_step) SET_ARG(launch->kernel, i, step);
        CHECK(clEnqueueNDRangeKernel(host.queue, launch->kernel, launch->dimensions, NULL, launch->global, local, 0,
                                     NULL, NULL));
    }
}

static double run_once(bool from_fresh_buffers) {
    for (size_t i = 0; i < workload.buffer_count; i++)
        if (from_fresh_buffers || workload.buffers[i].reset) restore(&workload.buffers[i]);
    double start = now_ms();
    for (size_t i = 0; i < workload.launch_count; i++) enqueue(&workload.launches[i]);
    CHECK(clFinish(host.queue));
    return now_ms() - start;
}

static double steady_ms(void) {
    double runs[MAX_RUNS], start = now_ms();
    size_t count = 0;
    while (count < MIN_RUNS || (count < MAX_RUNS && now_ms() - start < TIMED_MS)) runs[count++] = run_once(false);
    return median(runs, count);
}

// Returns the time that the platform took, which leaves out the making of the inputs.
static double prepare(void) {
    double start = now_ms();
    host = host_open();
    cl_program program = host_build(&host, workload.source, workload.options);
    double build_ms = now_ms() - start;
    for (size_t i = 0; i < workload.buffer_count; i++) create_memory(&workload.buffers[i]);
    start = now_ms();
    for (size_t i = 0; i < workload.launch_count; i++) create_kernel(&workload.launches[i], program);
    CHECK(clReleaseProgram(program));
    return build_ms + now_ms() - start;
}

static void compare(const Check *check, const void *got, const void *wanted) {
    const Buffer *buffer = check->buffer;
    size_t wrong = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        double a = element(buffer, got, i), b = element(buffer, wanted, i);
        double scale = is_real(buffer) ? fmax(1, fabs(b)) : 1;
        wrong += a != b && !(isfinite(b) && fabs(a - b) <= check->tolerance * scale);
    }
    if (wrong > check->outliers * buffer->count)
        fail("%zu of the %zu elements of %s differ", wrong, buffer->count, buffer->name);
}

static void check_results(const char *path, bool save) {
    FILE *file = fopen(path, save ? "wb" : "rb");
    if (!file) fail("%s: %m", path);
    for (size_t i = 0; i < workload.check_count; i++) {
        const Buffer *buffer = workload.checks[i].buffer;
        void *got = read_back(buffer), *wanted = allocate(buffer->bytes);
        size_t moved = save ? fwrite(got, buffer->bytes, 1, file) : fread(wanted, buffer->bytes, 1, file);
        if (moved != 1) fail("%s: the results are incomplete", path);
        if (!save) compare(&workload.checks[i], got, wanted);
        free(got);
        free(wanted);
    }
    if (fclose(file) != 0) fail("%s: %m", path);
}

int main(int argc, char **argv) {
    bool save = argc == 4 && strcmp(argv[2], "save") == 0;
    if (!save && (argc != 4 || strcmp(argv[2], "compare") != 0)) fail("usage: %s FILE.cl save|compare RESULTS", *argv);
    workload_read(&workload, argv[1]);
    double prepare_ms = prepare(), first_ms = run_once(false), run_ms = steady_ms();
    // Checked last, so that the code that was timed is the code that is checked.
    run_once(true);
    check_results(argv[3], save);
    report("run_ms", run_ms);
    report("cold_start_ms", prepare_ms + fmax(0, first_ms - run_ms));
    return EXIT_SUCCESS;
}
