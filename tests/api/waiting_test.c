// Work-items that wait, and launches whose length no earlier one predicts. A fault shows as a hang.
#include "support/support.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { GROUP = 64, MANY = 64 * GROUP, REPEATS = 20 };

static void check_count(const char *body, size_t items, cl_uint wanted) {
    Arena arena = {0};
    for (const char *tier = "1"; tier; tier = *tier == '1' ? "2" : NULL) {
        setenv("WEFT_TIER", tier, true);
        cl_kernel kernel =
            build_kernel(arena_printf(&arena, "kernel void k(global uint *count, global atomic_uint *m) { %s }", body),
                         "-cl-std=CL3.0");
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            cl_uint got;
            cl_mem count = new_buffer(sizeof got, NULL), shared = new_buffer((items + 2) * sizeof got, NULL);
            SET_ARG(kernel, 0, count);
            SET_ARG(kernel, 1, shared);
            launch(kernel, items, GROUP);
            read_buffer(count, sizeof got, &got);
            assert_int_equal(got, wanted);
            assert_ok(clReleaseMemObject(count));
            assert_ok(clReleaseMemObject(shared));
        }
        assert_ok(clReleaseKernel(kernel));
    }
    unsetenv("WEFT_TIER");
    arena_free(&arena);
}

static size_t units(void) { return INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_COMPUTE_UNITS); }

#define COUNT_TEST(name, items, wanted, ...)                                                                           \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        check_count(#__VA_ARGS__, items, wanted);                                                                      \
    }

// clang-format off
COUNT_TEST(each_item_takes_a_ticket, 4 * GROUP, 4 * GROUP,
    uint ticket = atomic_fetch_add(m, 1u);
    while (atomic_load(m + 1) != ticket) {}
    ++*count;
    atomic_fetch_add(m + 1, 1u);)

COUNT_TEST(each_item_takes_a_lock_without_a_fence, MANY, 3 * MANY,
    global uint *lock = (global uint *)m;
    for (int i = 0; i < 3; i++) {
        while (atomic_or(lock, 4) & 4) {}
        ++*count;
        atomic_and(lock, ~4);
    })

COUNT_TEST(the_lock_is_released_inside_the_loop, MANY, MANY,
    for (bool done = false; !done;)
        if (atomic_exchange(m, 1u) == 0) { ++*count; done = true; atomic_store(m, 0u); })

COUNT_TEST(each_item_takes_a_lock_in_local_memory, MANY, MANY,
    local uint lock, sum;
    if (get_local_id(0) == 0) lock = sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&lock, 0, get_local_id(0) + 1)) {}
    sum++;
    atomic_xchg(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_add(count, sum);)

COUNT_TEST(a_group_holds_a_lock_across_barriers, MANY, MANY,
    if (get_local_id(0) == 0) while (atomic_exchange(m, 1u)) {}
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint sum = work_group_reduce_add(1u);
    if (get_local_id(0) == 5) *count += sum;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_store(m, 0u);)

COUNT_TEST(each_item_waits_for_the_one_before, MANY, MANY,
    volatile global uint *chain = (volatile global uint *)m + get_global_id(0);
    while (get_global_id(0) && !chain[0]) {}
    chain[1] = chain[0] + 1;
    if (get_global_id(0) == get_global_size(0) - 1) *count = chain[1];)

COUNT_TEST(one_group_for_each_unit_meets_the_others, units() * GROUP, 3 * units(),
    for (uint round = 1; round <= 3; round++) {
        if (get_local_id(0) == 0) {
            atomic_inc((global uint *)m);
            while (*(global uint *)m < round * get_num_groups(0)) mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_inc(count);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    })
// clang-format on

static void a_kernel_waits_for_the_host_through_a_stored_pointer(void **state) {
    (void)state;
    static atomic_int flag;
    void *pointer = &flag;
    cl_kernel kernel =
        build_kernel(SOURCE(
                         typedef struct { volatile global int *flag; } Job; kernel void k(global const Job *job) {
                             while (!*job->flag) {
                             }
                         }),
                     "-cl-std=CL2.0");
    cl_mem job = new_buffer(sizeof pointer, &pointer);
    SET_ARG(kernel, 0, job);
    for (int i = 0; i < REPEATS; i++) {
        flag = i < REPEATS / 2;
        launch(kernel, 1, 1);
        flag = 1;
        assert_ok(clFinish(cl.queue));
    }
    assert_ok(clReleaseMemObject(job));
    assert_ok(clReleaseKernel(kernel));
}

static void check_long_launch(const char *source, bool by_argument) {
    cl_uint *words = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 3 * sizeof *words, 0);
    cl_kernel kernel = build_kernel(source, "");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, words));
    for (int i = 0; i <= REPEATS; i++) {
        cl_event done;
        cl_uint length = i < REPEATS ? 1 : 300000000, argument = by_argument ? length : 1;
        words[1] = length;
        SET_ARG(kernel, 1, argument);
        assert_ok(clEnqueueTask(cl.queue, kernel, 0, NULL, &done));
        if (i == REPEATS) assert_int_not_equal(event_status(done), CL_COMPLETE);
        assert_ok(clFinish(cl.queue));
        assert_ok(clReleaseEvent(done));
    }
    assert_ok(clReleaseKernel(kernel));
    clSVMFree(cl.context, words);
}

static void a_long_launch_leaves_its_enqueue_call(void **state) {
    (void)state;
#define SPIN(head) "kernel void k(global uint *v, uint n) { uint x = v[0]; " head " x = x * x + 1; v[2] = x; }"
    check_long_launch(SPIN("for (uint i = 0; i < v[1]; i++)"), false);
    check_long_launch(SPIN("if (v[1] > 1) for (uint i = 0; i < 300000000; i++)"), false);
    check_long_launch(SPIN("for (uint i = 0; i < n; i++)"), true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_takes_a_ticket),
        cmocka_unit_test(each_item_takes_a_lock_without_a_fence),
        cmocka_unit_test(the_lock_is_released_inside_the_loop),
        cmocka_unit_test(each_item_takes_a_lock_in_local_memory),
        cmocka_unit_test(a_group_holds_a_lock_across_barriers),
        cmocka_unit_test(each_item_waits_for_the_one_before),
        cmocka_unit_test(one_group_for_each_unit_meets_the_others),
        cmocka_unit_test(a_kernel_waits_for_the_host_through_a_stored_pointer),
        cmocka_unit_test(a_long_launch_leaves_its_enqueue_call),
    };
    return RUN_TESTS(tests);
}
