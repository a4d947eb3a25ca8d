// Allocations and threads that cannot be had. The linker sends the library's calls here.
#include "devices/cpu/schedule/pool.h"
#include "support/steps.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static _Thread_local int allocations_left = -1; // before one fails
static _Thread_local int allocation_count;
static atomic_bool threads_fail = true;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(malloc) __real_malloc;
__typeof__(calloc) __real_calloc;
__typeof__(pthread_create) __real_pthread_create;

static bool may_allocate(void) {
    allocation_count++;
    if (allocations_left < 0) return true;
    return allocations_left-- > 0;
}

void *__wrap_malloc(size_t size) { return may_allocate() ? __real_malloc(size) : NULL; }

void *__wrap_calloc(size_t count, size_t size) { return may_allocate() ? __real_calloc(count, size) : NULL; }

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    return threads_fail ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(bugprone-reserved-identifier)

static void count_call(cl_event event, cl_int status, void *counter) {
    (void)event, (void)status;
    count_up(counter);
}

static void count_items(void *counter, uint64_t begin, uint64_t end, char *memory) {
    (void)memory;
    atomic_fetch_add((atomic_int *)counter, end - begin);
}

static void work_gets_done_without_threads(void **state) {
    (void)state;
    enum { STEPS = 50000 };
    atomic_int count = 0;
    cl_event gate = new_user_event();
    assert_ok(clSetEventCallback(gate, CL_COMPLETE, count_call, &count));
    for (int i = 0; i < STEPS; i++) add_step(cl.queue, count_up, &count, gate);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_and_release(gate);
    assert_int_equal(count, STEPS + 1);
    assert_ok(
        pool_run(NULL, &(ParallelLoop){.run = count_items, .data = &count, .count = 99, .cost_ns = COST_UNKNOWN}));
    assert_int_equal(count, STEPS + 100);

    threads_fail = false;
    atomic_int flag = 0;
    add_step(cl.queue, await_flag, &flag, NULL);
    flag = 1;
    assert_ok(clFinish(cl.queue));
}

static cl_int use_every_object(atomic_int *count) {
    cl_device_id parts[2] = {0};
    cl_context context = NULL;
    cl_command_queue queue = NULL;
    cl_event gate = NULL, markers[2] = {0};
    const cl_device_partition_property singly[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_int status = clCreateSubDevices(cl.device, singly, 2, parts, NULL);
    if (status) return status;
    context = clCreateContext(NULL, 2, parts, NULL, NULL, &status);
    if (!status) queue = clCreateCommandQueue(context, parts[0], 0, &status);
    if (!status) gate = clCreateUserEvent(context, &status);
    if (!status) status = clEnqueueMarker(queue, &markers[0]);
    if (!status) status = clEnqueueMarkerWithWaitList(queue, 1, &gate, &markers[1]);
    if (!status) status = clSetEventCallback(markers[1], CL_COMPLETE, count_call, count);
    if (gate) assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    void *objects[] = {gate, markers[0], markers[1], queue, context, parts[0], parts[1]};
    for (size_t i = 0; i < COUNT_OF(objects); i++) object_release(objects[i]);
    return status;
}

static void each_failed_allocation_is_an_error(void **state) {
    (void)state;
    atomic_int count = 0;
    int failures = 0;
    for (cl_int status = CL_OUT_OF_HOST_MEMORY; status; failures++) {
        assert_status(status, CL_OUT_OF_HOST_MEMORY);
        allocations_left = failures;
        status = use_every_object(&count);
        allocations_left = -1;
    }
    assert_true(failures > 8);
    await_value(&count, 1);
}

static void short_commands_allocate_nothing(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        cl_event event;
        allocation_count = 0;
        assert_ok(clEnqueueMarker(cl.queue, &event));
        wait_and_release(event);
        assert_ok(clFinish(cl.queue));
    }
    assert_int_equal(allocation_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_gets_done_without_threads),
        cmocka_unit_test(each_failed_allocation_is_an_error),
        cmocka_unit_test(short_commands_allocate_nothing),
    };
    setenv("WEFT_THREADS", "2", 1);
    return RUN_TESTS(tests);
}
