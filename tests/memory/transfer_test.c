// Copies and fills of buffers, against plain loops.
#include "memory/fixtures.h"

// Small, parallel, and past the last cache, where stores stream.
static size_t test_size(int index) {
    size_t cache = INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), most = 128 << 20;
    return (size_t[]){1024, 1 << 20, 2 * cache < most ? 2 * cache : most}[index];
}

enum { SIZE_COUNT = 3 };

TEST(copies_move_exactly_their_range) {
    for (int i = 0; i < SIZE_COUNT; i++) {
        size_t size = test_size(i);
        cl_event events[3];
        unsigned char *source = random_bytes(size), *model = random_bytes(size);
        cl_mem from = new_buffer(size, source), to = new_buffer(size, model);
        assert_ok(clEnqueueCopyBuffer(cl.queue, from, to, 3, 70, size - 99, 0, NULL, &events[0]));
        assert_buffer_holds(to, memcpy(model + 70, source + 3, size - 99) - 70, size);
        assert_ok(clEnqueueWriteBuffer(cl.queue, to, CL_FALSE, 1, size - 9, source + 7, 0, NULL, &events[1]));
        assert_buffer_holds(to, memcpy(model + 1, source + 7, size - 9) - 1, size);
        assert_ok(clEnqueueReadBuffer(cl.queue, from, CL_TRUE, 0, size, model, 0, NULL, &events[2]));
        assert_int_equal(memcmp(model, source, size), 0);
        assert_ends_as(events[0], CL_COMMAND_COPY_BUFFER);
        assert_ends_as(events[1], CL_COMMAND_WRITE_BUFFER);
        assert_ends_as(events[2], CL_COMMAND_READ_BUFFER);
        assert_ok(clReleaseMemObject(from));
        assert_ok(clReleaseMemObject(to));
        free(source);
        free(model);
    }
}

TEST(fills_keep_their_phase_in_unaligned_memory) {
    unsigned char *pattern = random_bytes(128);
    for (int i = 0; i < SIZE_COUNT; i++) {
        size_t size = test_size(i);
        unsigned char *host = calloc(size + 5, 1), *start = host + 5;
        cl_mem buffer = CREATE(CL_SUCCESS, clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, size, start);
        for (size_t unit = 128; unit; unit /= i < 2 ? 2 : 32) {
            unsigned char last = start[size - unit], first = start[unit - 1];
            assert_ok(clEnqueueFillBuffer(cl.queue, buffer, pattern, unit, unit, size - 2 * unit, NO_EVENTS));
            update_host(buffer);
            assert_memory_equal(start + unit, pattern, unit);
            assert_int_equal(memcmp(start + unit, start + 2 * unit, size - 3 * unit), 0);
            assert_int_equal(start[unit - 1], first);
            assert_int_equal(start[size - unit], last);
        }
        assert_ok(clReleaseMemObject(buffer));
        free(host);
    }
    free(pattern);
}

TEST(a_waiting_fill_owns_its_pattern) {
    char pattern[] = "ab";
    cl_event event, gate = close_gate();
    cl_mem buffer = new_buffer(7, "......");
    assert_ok(clEnqueueFillBuffer(cl.queue, buffer, pattern, 2, 2, 4, 0, NULL, &event));
    pattern[0] = 'x';
    open_gate(gate);
    assert_ends_as(event, CL_COMMAND_FILL_BUFFER);
    assert_buffer_holds(buffer, "..abab", 7);
    assert_ok(clReleaseMemObject(buffer));
}

typedef struct {
    size_t origin[3], row, slice, size;
} Layout;

static Layout random_layout(const size_t region[3]) {
    Layout layout;
    for (int d = 0; d < 3; d++) layout.origin[d] = random_below(2) * random_below(3);
    layout.row = layout.origin[0] + region[0] + random_below(2);
    layout.slice = layout.row * (layout.origin[1] + region[1] + random_below(2));
    layout.size = layout.slice * (layout.origin[2] + region[2]);
    return layout;
}

// The offset of the box's byte number `index`.
static size_t offset_of(const Layout *layout, const size_t region[3], size_t index) {
    const size_t *origin = layout->origin, row = index / region[0];
    return origin[0] + index % region[0] + (origin[1] + row % region[1]) * layout->row +
           (origin[2] + row / region[1]) * layout->slice;
}

static void check_rectangle(const size_t region[3], int kind) {
    Layout a = random_layout(region), b = random_layout(region);
    unsigned char *source = random_bytes(a.size), *model = random_bytes(b.size),
                  *target = memcpy(malloc(b.size), model, b.size);
    cl_mem from = new_buffer(a.size, source),
           to = CREATE(CL_SUCCESS, clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, b.size, target);
    if (kind == 0)
        assert_ok(clEnqueueCopyBufferRect(cl.queue, from, to, a.origin, b.origin, region, a.row, a.slice, b.row,
                                          b.slice, NO_EVENTS));
    else if (kind == 1)
        assert_ok(clEnqueueReadBufferRect(cl.queue, from, CL_TRUE, a.origin, b.origin, region, a.row, a.slice, b.row,
                                          b.slice, target, NO_EVENTS));
    else
        assert_ok(clEnqueueWriteBufferRect(cl.queue, to, CL_FALSE, b.origin, a.origin, region, b.row, b.slice, a.row,
                                           a.slice, source, NO_EVENTS));
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
        model[offset_of(&b, region, i)] = source[offset_of(&a, region, i)];
    assert_buffer_holds(to, model, b.size);
    assert_ok(clReleaseMemObject(from));
    assert_ok(clReleaseMemObject(to));
    free(source);
    free(model);
    free(target);
}

TEST(rectangles_match_a_plain_loop) {
    for (int i = 0; i < 900; i++)
        check_rectangle(XYZ(1 + random_below(9), 1 + random_below(4), 1 + random_below(4)), i % 3);
    for (int i = 0; i < 6; i++) check_rectangle(XYZ(3001, 70, 5), i % 3);
}

TEST(overlap_is_exact) {
    enum { ROW = 8, SLICE = 32, SIZE = 256 };
    cl_mem buffer = new_buffer(SIZE, NULL), part = new_sub_buffer(buffer, 0, 128, 64, CL_SUCCESS);
    for (int round = 0; round < 2000; round++) {
        size_t region[] = {1 + random_below(ROW), 1 + random_below(4), 1 + random_below(3)};
        Layout a = {{random_below(100)}, ROW, SLICE, SIZE}, b = {{random_below(100)}, ROW, SLICE, SIZE};
        bool read[SIZE] = {0}, overlaps = false;
        size_t count = region[0] * region[1] * region[2];
        for (size_t i = 0; i < count; i++) read[offset_of(&a, region, i)] = true;
        for (size_t i = 0; i < count; i++) overlaps |= read[offset_of(&b, region, i)];
        assert_status(clEnqueueCopyBufferRect(cl.queue, buffer, buffer, a.origin, b.origin, region, ROW, SLICE, ROW,
                                              SLICE, NO_EVENTS),
                      overlaps ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
    }
    assert_status(clEnqueueCopyBuffer(cl.queue, buffer, part, 121, 0, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    assert_ok(clEnqueueCopyBuffer(cl.queue, buffer, part, 120, 0, 8, NO_EVENTS));
    assert_ok(clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 0, 0, NO_EVENTS));
    assert_ok(clReleaseMemObject(part));
    assert_ok(clReleaseMemObject(buffer));
}

TEST(linear_transfers_check_their_arguments) {
    char host[256];
    cl_context other = new_context();
    cl_mem buffer = new_buffer(256, NULL), hidden = new_sub_buffer(buffer, CL_MEM_HOST_NO_ACCESS, 0, 8, CL_SUCCESS);
    cl_mem foreign = CREATE(CL_SUCCESS, clCreateBuffer, other, 0, 8, NULL);
    assert_status(clEnqueueReadBuffer((cl_command_queue)buffer, buffer, CL_TRUE, 0, 1, host, NO_EVENTS),
                  CL_INVALID_COMMAND_QUEUE);
    assert_status(clEnqueueReadBuffer(cl.queue, foreign, CL_TRUE, 0, 1, host, NO_EVENTS), CL_INVALID_CONTEXT);
    assert_status(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, 1, NULL, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueReadBuffer(cl.queue, hidden, CL_TRUE, 0, 1, host, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueWriteBuffer(cl.queue, hidden, CL_TRUE, 0, 1, host, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, SIZE_MAX, 2, host, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueCopyBuffer(cl.queue, buffer, hidden, 128, 0, 9, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueCopyBuffer(cl.queue, NULL, buffer, 0, 0, 1, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    const size_t wrong_fills[][3] = {{0, 0, 4}, {3, 0, 6}, {256, 0, 256}, {4, 2, 4}, {4, 0, 6}, {4, 256, 4}};
    for (size_t i = 0; i < COUNT_OF(wrong_fills); i++) {
        const size_t *fill = wrong_fills[i];
        assert_status(clEnqueueFillBuffer(cl.queue, buffer, host, fill[0], fill[1], fill[2], NO_EVENTS),
                      CL_INVALID_VALUE);
    }
    assert_status(clEnqueueFillBuffer(cl.queue, buffer, NULL, 1, 0, 1, NO_EVENTS), CL_INVALID_VALUE);
    assert_ok(clReleaseContext(other));
    assert_ok(clReleaseMemObject(foreign));
    assert_ok(clReleaseMemObject(hidden));
    assert_ok(clReleaseMemObject(buffer));
}

TEST(rectangles_check_their_arguments) {
    char host[256];
    cl_mem buffer = new_buffer(256, NULL);
    const size_t *zero = XYZ(0, 0, 0), *cube = XYZ(4, 4, 4);
    const struct {
        const size_t *origin, *region;
        size_t row, slice;
    } wrong[] = {
        {NULL, cube, 0, 0},           {zero, NULL, 0, 0},
        {zero, XYZ(4, 0, 4), 0, 0},   {zero, cube, 3, 0},
        {zero, cube, 4, 12},          {zero, cube, 4, 18},
        {XYZ(193, 0, 0), cube, 0, 0}, {XYZ(0, 0, 1UL << 60), cube, 0, 0},
        {zero, cube, 1UL << 62, 0},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_status(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, wrong[i].origin, zero, wrong[i].region,
                                              wrong[i].row, wrong[i].slice, 0, 0, host, NO_EVENTS),
                      CL_INVALID_VALUE);
    assert_ok(
        clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, XYZ(192, 0, 0), zero, cube, 0, 0, 0, 0, host, NO_EVENTS));
    assert_status(clEnqueueWriteBufferRect(cl.queue, buffer, CL_TRUE, zero, zero, cube, 0, 0, 3, 0, host, NO_EVENTS),
                  CL_INVALID_VALUE);
    assert_status(clEnqueueCopyBufferRect(cl.queue, buffer, buffer, zero, XYZ(128, 0, 0), cube, 4, 0, 8, 0, NO_EVENTS),
                  CL_INVALID_VALUE);
    assert_ok(clReleaseMemObject(buffer));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_move_exactly_their_range),
        cmocka_unit_test(fills_keep_their_phase_in_unaligned_memory),
        cmocka_unit_test(a_waiting_fill_owns_its_pattern),
        cmocka_unit_test(rectangles_match_a_plain_loop),
        cmocka_unit_test(overlap_is_exact),
        cmocka_unit_test(linear_transfers_check_their_arguments),
        cmocka_unit_test(rectangles_check_their_arguments),
    };
    return RUN_TESTS(tests);
}
