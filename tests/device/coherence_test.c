// Random commands on the CPU and two discrete devices, against a model in plain memory. The objects are two buffers,
// one of them on the host's memory, and sub-buffers and images of both. `WEFT_TEST_SEED` runs one seed.
#include "device/devices.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS = 40, STEPS = 400, ROOTS = 2, PITCH = 128, ROWS = 32, BYTES = PITCH * ROWS, VIEWS = 8, IMAGE_WIDTH = 96 };

static const char source[] = SOURCE(
    kernel void mix(global uchar *to, global uchar *from) {
        to[get_global_id(0)] = to[get_global_id(0)] * 3 + from[get_global_id(0)] + 1;
    }

    kernel void paint(write_only image2d_t to, read_only image2d_t from) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, (read_imageui(from, at) + 7) & 255);
    });

// Whole rows of a root, as a buffer and as an image that leaves the end of each row out.
typedef struct {
    cl_mem buffer, image;
    unsigned char *model, *host; // `host` is NULL unless the root uses the host's memory
    size_t rows;
} View;

typedef struct {
    size_t origin[3], region[3];
} Box;

// What a read that does not block should have got, once all has ended.
typedef struct {
    unsigned char got[BYTES], expected[BYTES];
} Reading;

static unsigned char models[ROOTS][BYTES], host_memory[BYTES], payloads[STEPS][BYTES];
static Reading readings[STEPS];
static View views[ROOTS][VIEWS];
static cl_kernel mix, paint;
static unsigned seed, random_state, step;
static cl_command_queue queue;
static cl_event last;

// Each command waits for the one before only if that is on another queue, so that those of one device overlap.
static cl_uint wait_count;
static cl_event next;
#define IN_TURN wait_count, wait_count ? &last : NULL, &next

static size_t below(size_t limit) { return rand_r(&random_state) % limit; }

static void end_command(void) {
    if (last) assert_ok(clReleaseEvent(last));
    last = next;
    wait_count = 0;
}

static void run(cl_int status) {
    assert_ok(status);
    end_command();
}

static void check_bytes(const void *got, const void *expected, size_t size, unsigned at_step) {
    if (memcmp(got, expected, size) != 0)
        fail_msg("seed %u, step %u read other bytes than the model has", seed, at_step);
}

static unsigned char *random_bytes(unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) bytes[i] = below(256);
    return bytes;
}

static Box box_in(const View *view, size_t width) {
    size_t x = below(width), y = below(view->rows);
    return (Box){{x, y, 0}, {1 + below(width - x), 1 + below(view->rows - y), 1}};
}

static size_t offset_of(const Box *box) { return box->origin[1] * PITCH + box->origin[0]; }

// The bytes from its first corner to its last.
static size_t span_of(const Box *box) { return (box->region[1] - 1) * PITCH + box->region[0]; }

static void copy_rows(unsigned char *to, const unsigned char *from, const Box *box) {
    for (size_t y = 0; y < box->region[1]; y++) memcpy(to + y * PITCH, from + y * PITCH, box->region[0]);
}

// ---- Steps. The two views belong to different roots. ----

static void write_bytes(const View *view, const View *other) {
    Box box = box_in(view, other->rows % 2 ? PITCH : IMAGE_WIDTH);
    size_t offset = offset_of(&box), size = span_of(&box), zero[3] = {0};
    const unsigned char *bytes = random_bytes(payloads[step], size);
    if (below(2)) {
        run(clEnqueueWriteBuffer(queue, view->buffer, below(2), offset, size, bytes, IN_TURN));
        memcpy(view->model + offset, bytes, size);
        return;
    }
    if (other->rows % 2)
        run(clEnqueueWriteBufferRect(queue, view->buffer, below(2), box.origin, zero, box.region, PITCH, 0, PITCH, 0,
                                     bytes, IN_TURN));
    else
        run(clEnqueueWriteImage(queue, view->image, below(2), box.origin, box.region, PITCH, 0, bytes, IN_TURN));
    copy_rows(view->model + offset, bytes, &box);
}

// The application changes its own memory, and then says so with a write from that same place.
static void write_in_place(const View *view, const View *other) {
    if (!view->host) view = other;
    Box box = box_in(view, IMAGE_WIDTH);
    size_t offset = offset_of(&box);
    if (last) assert_ok(clWaitForEvents(1, &last));
    copy_rows(view->model + offset, random_bytes(payloads[step], span_of(&box)), &box);
    copy_rows(view->host + offset, payloads[step], &box);
    run(clEnqueueWriteImage(queue, view->image, CL_TRUE, box.origin, box.region, PITCH, 0, view->host + offset,
                            IN_TURN));
}

static void read_bytes(const View *view, const View *other) {
    Reading *reading = &readings[step];
    Box box = box_in(view, IMAGE_WIDTH);
    size_t offset = offset_of(&box), size = span_of(&box);
    if (other->rows % 2) {
        memcpy(reading->expected, view->model + offset, size);
        run(clEnqueueReadBuffer(queue, view->buffer, CL_FALSE, offset, size, reading->got, IN_TURN));
    } else {
        copy_rows(reading->expected, view->model + offset, &box);
        run(clEnqueueReadImage(queue, view->image, CL_FALSE, box.origin, box.region, PITCH, 0, reading->got, IN_TURN));
    }
}

static void fill(const View *view, const View *other) {
    Box box = box_in(view, IMAGE_WIDTH);
    cl_uint color[4] = {below(256)};
    unsigned char byte = color[0], *model = view->model + offset_of(&box);
    if (other->rows % 2) {
        run(clEnqueueFillBuffer(queue, view->buffer, &byte, 1, offset_of(&box), span_of(&box), IN_TURN));
        memset(model, byte, span_of(&box));
    } else {
        run(clEnqueueFillImage(queue, view->image, color, box.origin, box.region, IN_TURN));
        copy_rows(model, memset(payloads[step], byte, BYTES), &box);
    }
}

static const View *shorter(const View *a, const View *b) { return a->rows < b->rows ? a : b; }

static void copy(const View *to, const View *from) {
    Box box = box_in(shorter(to, from), IMAGE_WIDTH);
    size_t offset = offset_of(&box), zero[3] = {0};
    if (below(2)) {
        run(clEnqueueCopyBuffer(queue, from->buffer, to->buffer, 0, offset, span_of(&box), IN_TURN));
        memcpy(to->model + offset, from->model, span_of(&box));
    } else {
        run(clEnqueueCopyImage(queue, from->image, to->image, zero, box.origin, box.region, IN_TURN));
        copy_rows(to->model + offset, from->model, &box);
    }
}

// The left half of some rows goes to the right half, so the bytes around the source and the target overlap.
static void copy_within(const View *view, const View *other) {
    (void)other;
    Box box = box_in(view, PITCH / 2);
    size_t target[3] = {box.origin[0] + PITCH / 2, 0, 0};
    run(clEnqueueCopyBufferRect(queue, view->buffer, view->buffer, box.origin, target, box.region, PITCH, 0, PITCH, 0,
                                IN_TURN));
    copy_rows(view->model + target[0], view->model + offset_of(&box), &box);
}

static size_t prepare_mix(const View *to, const View *from) {
    size_t size = 1 + below(shorter(to, from)->rows * PITCH);
    SET_ARG(mix, 0, to->buffer);
    SET_ARG(mix, 1, from->buffer);
    for (size_t i = 0; i < size; i++) to->model[i] = to->model[i] * 3 + from->model[i] + 1;
    return size;
}

static void launch_on_buffers(const View *to, const View *from) {
    size_t size = prepare_mix(to, from);
    run(clEnqueueNDRangeKernel(queue, mix, 1, NULL, &size, NULL, IN_TURN));
}

static void launch_on_images(const View *to, const View *from) {
    Box box = box_in(shorter(to, from), IMAGE_WIDTH);
    SET_ARG(paint, 0, to->image);
    SET_ARG(paint, 1, from->image);
    run(clEnqueueNDRangeKernel(queue, paint, 2, NULL, box.region, NULL, IN_TURN));
    for (size_t y = 0; y < box.region[1]; y++)
        for (size_t x = 0; x < box.region[0]; x++) to->model[y * PITCH + x] = from->model[y * PITCH + x] + 7;
}

static void replay(const View *a, const View *b) {
    cl_command_buffer_khr recorded = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        size_t size = i ? prepare_mix(a, b) : prepare_mix(b, a);
        assert_ok(clCommandNDRangeKernelKHR(recorded, NULL, NULL, mix, 1, NULL, &size, NULL, 0, NULL, NULL, NULL));
    }
    assert_ok(clFinalizeCommandBufferKHR(recorded));
    run(clEnqueueCommandBufferKHR(0, NULL, recorded, IN_TURN));
    assert_ok(clReleaseCommandBufferKHR(recorded));
}

static void map(const View *view, const View *other) {
    static const cl_map_flags choices[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = choices[below(COUNT_OF(choices))];
    cl_mem object = other->rows % 2 ? view->buffer : view->image;
    Box box = box_in(view, IMAGE_WIDTH);
    size_t offset = offset_of(&box), pitch;
    unsigned char *mapped;
    if (object == view->buffer) {
        box = (Box){.region = {span_of(&box), 1, 1}};
        mapped = clEnqueueMapBuffer(queue, object, CL_TRUE, flags, offset, box.region[0], IN_TURN, NULL);
    } else {
        mapped = clEnqueueMapImage(queue, object, CL_TRUE, flags, box.origin, box.region, &pitch, NULL, IN_TURN, NULL);
    }
    assert_true(mapped && (!view->host || mapped == view->host + offset));
    end_command();
    for (size_t y = 0; y < box.region[1]; y++) {
        unsigned char *row = mapped + y * PITCH, *model = view->model + offset + y * PITCH;
        if (flags != CL_MAP_WRITE_INVALIDATE_REGION) check_bytes(row, model, box.region[0], step);
        if (flags != CL_MAP_READ) memcpy(model, random_bytes(row, box.region[0]), box.region[0]);
    }
    run(clEnqueueUnmapMemObject(queue, object, mapped, IN_TURN));
}

static void migrate(const View *a, const View *b) {
    const cl_mem objects[] = {a->buffer, b->image};
    run(clEnqueueMigrateMemObjects(queue, 1 + below(2), objects, below(2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0, IN_TURN));
}

static void invert(void *argument) {
    unsigned char *bytes = *(unsigned char **)argument;
    for (size_t i = 0; i < PITCH; i++) bytes[i] = ~bytes[i];
}

static void call_host(const View *view, const View *other) {
    void *argument = view->model;
    if (queue == queues[SMALL]) {
        migrate(view, other);
        return;
    }
    run(clEnqueueNativeKernel(queue, invert, &argument, sizeof argument, 1, &view->buffer, &(const void *){&argument},
                              IN_TURN));
    invert(&argument);
}

// ---- The test ----

static void make_views(unsigned root) {
    unsigned char *host = root ? host_memory : NULL, *model = random_bytes(models[root], BYTES);
    cl_mem whole = host ? clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, BYTES, memcpy(host, model, BYTES), NULL)
                        : new_buffer(BYTES, model);
    for (unsigned i = 0; i < VIEWS; i++) {
        size_t first = i ? below(ROWS) : 0, rows = i ? 1 + below(ROWS - first) : ROWS;
        cl_buffer_region region = {first * PITCH, rows * PITCH};
        cl_mem buffer = i ? clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL) : whole;
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, IMAGE_WIDTH, rows, .image_row_pitch = PITCH,
                               .mem_object = buffer};
        cl_mem image = clCreateImage(cl.context, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &shape, NULL, NULL);
        assert_non_null(image);
        views[root][i] = (View){buffer, image, model + region.origin, host ? host + region.origin : NULL, rows};
    }
}

static void check_and_release(unsigned root) {
    unsigned char bytes[BYTES];
    assert_ok(
        clEnqueueReadBuffer(queues[below(DEVICES)], views[root][0].buffer, CL_TRUE, 0, BYTES, bytes, 0, NULL, NULL));
    check_bytes(bytes, models[root], BYTES, STEPS);
    for (const View *view = views[root]; view < views[root] + VIEWS; view++) {
        assert_ok(clReleaseMemObject(view->image));
        assert_ok(clReleaseMemObject(view->buffer));
    }
}

static void run_seed(void) {
    static void (*const steps[])(const View *, const View *) = {
        write_bytes,       write_in_place,   read_bytes, read_bytes, fill,    copy,     copy_within,
        launch_on_buffers, launch_on_images, replay,     map,        migrate, call_host};
    random_state = seed;
    memset(readings, 0, sizeof readings);
    for (unsigned root = 0; root < ROOTS; root++) make_views(root);
    for (step = 0; step < STEPS; step++) {
        cl_command_queue before = queue;
        if (!step || !below(3)) queue = queues[below(DEVICES)];
        wait_count = last && queue != before;
        size_t root = below(ROOTS);
        const View *first = &views[root][below(VIEWS)], *second = &views[!root][below(VIEWS)];
        steps[below(COUNT_OF(steps))](first, second);
    }
    wait_and_release(last);
    last = NULL;
    for (step = 0; step < STEPS; step++) check_bytes(readings[step].got, readings[step].expected, BYTES, step);
    for (unsigned root = 0; root < ROOTS; root++) check_and_release(root);
}

static void every_read_sees_the_latest_write(void **state) {
    (void)state;
    const char *only = getenv("WEFT_TEST_SEED");
    cl_program program = build_program(source, NULL);
    mix = clCreateKernel(program, "mix", NULL);
    paint = clCreateKernel(program, "paint", NULL);
    unsigned first = only ? strtoul(only, NULL, 10) : 0;
    for (seed = first; seed < first + (only ? 1 : SEEDS); seed++) run_seed();
    assert_true(probe.uploaded_bytes && probe.downloaded_bytes);
    assert_ok(clReleaseKernel(mix));
    assert_ok(clReleaseKernel(paint));
    assert_ok(clReleaseProgram(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_read_sees_the_latest_write)};
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
