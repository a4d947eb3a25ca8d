#include "support/support.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    cl_uint dims;
    size_t offset[3], global[3], local[3];
} Shape;

// Each work-item adds, so one that runs twice or never shows.
static const char *const report_ids = SOURCE(kernel void k(global ulong *out) {
    ulong sum = get_work_dim();
    for (uint d = 0; d < 3; d++)
        sum = sum * 31 + get_global_id(d) + 3 * get_local_id(d) + 5 * get_group_id(d) + 7 * get_local_size(d) +
              11 * get_enqueued_local_size(d) + 13 * get_num_groups(d);
    out[get_global_linear_id()] += sum;
});

static cl_ulong expected_report(const Shape *shape, size_t index) {
    cl_ulong sum = shape->dims;
    for (int d = 0; d < 3; index /= shape->global[d++]) {
        size_t size = shape->global[d], local = shape->local[d], id = index % size, rest = size - id / local * local;
        sum = sum * 31 + shape->offset[d] + id + 3 * (id % local) + 5 * (id / local) +
              7 * (rest < local ? rest : local) + 11 * local + 13 * ((size + local - 1) / local);
    }
    return sum;
}

static void check_shape(cl_kernel kernel, Shape shape) {
    enum { LAUNCHES = 3 };
    size_t count = shape.global[0] * shape.global[1] * shape.global[2];
    bool is_chosen = !shape.local[0];
    cl_ulong *results = malloc(count * sizeof *results);
    cl_mem out = new_buffer(count * sizeof *results, NULL);
    SET_ARG(kernel, 0, out);
    if (is_chosen)
        assert_ok(EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)(cl.queue, kernel, shape.dims, shape.offset,
                                                                  shape.global, shape.local));
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, shape.dims, shape.offset, shape.global,
                                         is_chosen ? NULL : shape.local, 0, NULL, NULL));
    read_buffer(out, count * sizeof *results, results);
    for (size_t i = 0; i < count; i++) assert_int_equal(results[i], LAUNCHES * expected_report(&shape, i));
    assert_ok(clReleaseMemObject(out));
    free(results);
}

static void every_work_item_runs_once_in_each_tier(void **state) {
    (void)state;
    static const Shape shapes[] = {
        {1, {0}, {1, 1, 1}, {1, 1, 1}},          {1, {0}, {255, 1, 1}, {0, 1, 1}},
        {1, {5}, {100003, 1, 1}, {60, 1, 1}},    {1, {UINT64_C(1) << 40}, {7, 1, 1}, {64, 1, 1}},
        {2, {0}, {400, 296, 1}, {8, 8, 1}},      {2, {1, 2}, {7, 600, 1}, {0, 0, 1}},
        {3, {3, 0, 9}, {20, 23, 11}, {3, 5, 2}},
    };
    for (int tier = 0; tier < 3; tier++) {
        setenv("WEFT_TIER", (const char *[]){"", "1", "2"}[tier], 1);
        cl_kernel kernel = build_kernel(report_ids, "-cl-std=CL3.0");
        for (size_t i = 0; i < COUNT_OF(shapes); i++) check_shape(kernel, shapes[i]);
        assert_ok(clReleaseKernel(kernel));
    }
    unsetenv("WEFT_TIER");
}

static void wrong_ranges_are_refused(void **state) {
    (void)state;
    static const struct {
        cl_int status;
        Shape shape;
    } cases[] = {
        {CL_INVALID_WORK_DIMENSION, {0, {0}, {1}, {1}}},
        {CL_INVALID_WORK_DIMENSION, {4, {0}, {1}, {1}}},
        {CL_INVALID_GLOBAL_OFFSET, {1, {SIZE_MAX}, {2}, {1}}},
        {CL_INVALID_GLOBAL_WORK_SIZE, {2, {0}, {SIZE_MAX, 2}, {1, 1}}},
        {CL_INVALID_WORK_GROUP_SIZE, {1, {0}, {10}, {4}}},
        {CL_INVALID_WORK_GROUP_SIZE, {1, {0}, {10}, {0}}},
        {CL_INVALID_WORK_GROUP_SIZE, {2, {0}, {10, 10}, {1, 0}}},
        {CL_INVALID_WORK_GROUP_SIZE, {2, {0}, {128, 128}, {128, 128}}},
        {CL_INVALID_WORK_ITEM_SIZE, {1, {0}, {8192}, {8192}}},
        {CL_SUCCESS, {2, {0}, {4, 0}, {4, 1}}},
    };
    cl_kernel kernel = build_kernel("kernel void k() {}", NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Shape *shape = &cases[i].shape;
        assert_status(clEnqueueNDRangeKernel(cl.queue, kernel, shape->dims, shape->offset, shape->global, shape->local,
                                             0, NULL, NULL),
                      cases[i].status);
    }
    assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, NULL, NULL, 0, NULL, NULL));
    assert_status(clEnqueueTask((cl_command_queue)kernel, kernel, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    assert_status(clEnqueueTask(cl.queue, (cl_kernel)cl.queue, 0, NULL, NULL), CL_INVALID_KERNEL);
    assert_status(clEnqueueTask(cl.queue, kernel, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    cl_context other = clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(other, cl.device, 0, NULL);
    assert_status(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_CONTEXT);
    assert_ok(clReleaseCommandQueue(queue));
    assert_ok(clReleaseContext(other));
    assert_ok(clReleaseKernel(kernel));
}

static void a_required_size_is_enforced_and_chosen(void **state) {
    (void)state;
    int size;
    cl_kernel kernel = build_kernel(SOURCE(__attribute__((reqd_work_group_size(6, 1, 1))) kernel void k(global int *x) {
                                        if (!get_global_id(0)) *x = get_local_size(0);
                                    }),
                                    NULL);
    cl_mem out = new_buffer(sizeof size, NULL);
    SET_ARG(kernel, 0, out);
    assert_status(clEnqueueTask(cl.queue, kernel, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    launch(kernel, 192, 0);
    read_buffer(out, sizeof size, &size);
    assert_int_equal(size, 6);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
}

static void a_waiting_launch_keeps_what_it_was_given(void **state) {
    (void)state;
    int result;
    cl_kernel kernel =
        build_kernel("kernel void k(global int *x, global int *y, int z) { *x = *x * 10 + *y + z; }", NULL);
    cl_mem out = new_buffer(sizeof result, NULL), in = new_buffer(sizeof(int), &(int){1});
    cl_event gate = new_user_event();
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    for (int z = 0; z < 3; z++) {
        SET_ARG(kernel, 2, z);
        assert_ok(clEnqueueTask(cl.queue, kernel, 1, &gate, NULL));
    }
    assert_ok(clReleaseMemObject(in));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    read_buffer(out, sizeof result, &result);
    assert_int_equal(result, 123);
    assert_ok(clReleaseEvent(gate));
    assert_ok(clReleaseMemObject(out));
}

static void code_for_distinct_buffers_is_not_used_for_one(void **state) {
    (void)state;
    int result;
    setenv("WEFT_TIER", "2", 1);
    cl_kernel kernel = build_kernel("kernel void k(global int *a, global int *b) { *a = 1; *b = 2; *a += 10; }", NULL);
    unsetenv("WEFT_TIER");
    cl_mem whole = new_buffer(256, NULL), other = new_buffer(256, NULL);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}, NULL);
    const cl_mem seconds[] = {other, part, whole};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        SET_ARG(kernel, 0, whole);
        SET_ARG(kernel, 1, seconds[i]);
        launch(kernel, 1, 1);
        read_buffer(whole, sizeof result, &result);
        assert_int_equal(result, i ? 12 : 11);
    }
    for (size_t i = 0; i < COUNT_OF(seconds); i++) assert_ok(clReleaseMemObject(seconds[i]));
    assert_ok(clReleaseKernel(kernel));
}

// Tier 1 would take long enough over this for tier 2 to arrive on the way.
static void a_launch_that_changes_tier_misses_nothing(void **state) {
    (void)state;
    enum { WIDTH = 1003, HEIGHT = 299, STEPS = 20000 };
    static unsigned results[WIDTH * HEIGHT];
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * out, int steps) {
                                        uint x = get_global_id(0);
                                        for (int i = 0; i < steps; i++) x = x * x + i;
                                        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] += x | 1;
                                    }),
                                    NULL);
    cl_mem out = new_buffer(sizeof results, NULL);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, (int){STEPS});
    assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, (size_t[]){WIDTH, HEIGHT}, NULL, 0, NULL, NULL));
    read_buffer(out, sizeof results, results);
    for (unsigned column = 0; column < WIDTH; column++) {
        unsigned x = column;
        for (int i = 0; i < STEPS; i++) x = x * x + i;
        for (unsigned row = 0; row < HEIGHT; row++) assert_int_equal(results[row * WIDTH + column], x | 1);
    }
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
}

enum { THREADS = 4, ROUNDS = 2000, ITEMS = 4096 };

static void *launch_with_changing_values(void *program) {
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_command_queue queue = new_queue(0);
    cl_mem sums = new_buffer(ITEMS * sizeof(int), NULL);
    int last = 0, expected = 0;
    clSetKernelArg(kernel, 0, sizeof sums, &sums);
    for (int round = 0; round < ROUNDS; round++) {
        int value = round < ROUNDS / 2 ? round % 2 : round;
        clSetKernelArg(kernel, 1, sizeof value, &value);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL);
        expected += value;
    }
    clEnqueueReadBuffer(queue, sums, true, (ITEMS - 1) * sizeof last, sizeof last, &last, 0, NULL, NULL);
    clReleaseMemObject(sums);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    return last == expected ? program : NULL;
}

static void threads_share_a_kernel_s_variants(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    cl_program program = build_program("kernel void k(global int *x, int v) { x[get_global_id(0)] += v; }", NULL);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, launch_with_changing_values, program);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_ok(clReleaseProgram(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_work_item_runs_once_in_each_tier),
        cmocka_unit_test(wrong_ranges_are_refused),
        cmocka_unit_test(a_required_size_is_enforced_and_chosen),
        cmocka_unit_test(a_waiting_launch_keeps_what_it_was_given),
        cmocka_unit_test(code_for_distinct_buffers_is_not_used_for_one),
        cmocka_unit_test(a_launch_that_changes_tier_misses_nothing),
        cmocka_unit_test(threads_share_a_kernel_s_variants),
    };
    return RUN_TESTS(tests);
}
