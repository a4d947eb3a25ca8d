// What the core promises a driver, and what it does with a driver's answers.
#include "device/devices.h"

#include <string.h>

enum { WORDS = 1 << 16, BYTES = WORDS * sizeof(int) };

static const char add_source[] =
    SOURCE(kernel void k(global int *to, global int *from) { to[get_global_id(0)] += from[get_global_id(0)] + 1; });

static int words[WORDS];

static cl_int start_adding(int device, cl_kernel kernel, cl_mem to, cl_mem from, size_t count, cl_event after,
                           cl_event *event) {
    SET_ARG(kernel, 0, to);
    SET_ARG(kernel, 1, from);
    return clEnqueueNDRangeKernel(queues[device], kernel, 1, NULL, &count, NULL, !!after, after ? &after : NULL, event);
}

static void add_on(int device, cl_kernel kernel, cl_mem to, cl_mem from) {
    assert_ok(start_adding(device, kernel, to, from, WORDS, NULL, NULL));
    assert_ok(clFinish(queues[device]));
}

static void assert_words(int device, cl_mem buffer, int expected) {
    assert_ok(clEnqueueReadBuffer(queues[device], buffer, CL_TRUE, 0, BYTES, words, 0, NULL, NULL));
    for (int i = 0; i < WORDS; i++) assert_int_equal(words[i], expected);
}

// Since the last call.
#define assert_moved(uploaded, downloaded)                                                                             \
    do {                                                                                                               \
        assert_int_equal(atomic_exchange(&probe.uploaded_bytes, 0), uploaded);                                         \
        assert_int_equal(atomic_exchange(&probe.downloaded_bytes, 0), downloaded);                                     \
    } while (0)

static struct {
    cl_kernel kernel;
    cl_mem sum, zeros;
} add;

static int set_up(void **state) {
    (void)state;
    add.kernel = build_kernel(add_source, NULL);
    add.sum = new_buffer(BYTES, NULL);
    add.zeros = new_buffer(BYTES, NULL);
    probe.uploaded_bytes = probe.downloaded_bytes = probe.started = 0;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    probe.is_paused = false;
    for (int i = 0; i < DEVICES; i++) assert_ok(clFinish(queues[i]));
    assert_ok(clReleaseKernel(add.kernel));
    assert_ok(clReleaseMemObject(add.sum));
    assert_ok(clReleaseMemObject(add.zeros));
    assert_int_equal(probe.allocated_bytes, 0);
    return 0;
}

static void only_a_context_opens_a_device(void **state) {
    (void)state;
    cl_device_id found[DEVICES];
    cl_uint count;
    cl_int status;
    probe.opened = 0;
    assert_ok(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_DEFAULT, DEVICES, found, &count));
    assert_true(count == 1 && found[0] == devices[CPU]);
    assert_ok(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, found, &count));
    assert_true(count == 2 && found[0] == devices[FULL]);
    assert_int_equal(INFO(cl_device_type, clGetDeviceInfo, found[0], CL_DEVICE_TYPE), CL_DEVICE_TYPE_ACCELERATOR);
    assert_ok(clReleaseContext(clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL)));
    assert_int_equal(probe.opened, 0);

    probe.open_status = CL_DEVICE_NOT_AVAILABLE;
    assert_null(clCreateContext(NULL, DEVICES, devices, NULL, NULL, &status));
    assert_status(status, CL_DEVICE_NOT_AVAILABLE);
    probe.open_status = CL_SUCCESS;
}

static void capabilities_are_reported_and_enforced(void **state) {
    (void)state;
    cl_device_id small = devices[SMALL];
    cl_int status;
    assert_false(INFO(cl_bool, clGetDeviceInfo, small, CL_DEVICE_HOST_UNIFIED_MEMORY));
    assert_false(INFO(cl_bool, clGetDeviceInfo, small, CL_DEVICE_PIPE_SUPPORT));
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, small, CL_DEVICE_MAX_ON_DEVICE_QUEUES), 0);
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, small, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 0);
    assert_int_equal(INFO(size_t, clGetKernelWorkGroupInfo, add.kernel, small, CL_KERNEL_WORK_GROUP_SIZE),
                     SMALL_DEVICE_GROUP);

    const cl_device_partition_property singly[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    assert_status(clCreateSubDevices(small, singly, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(clEnqueueNativeKernel(queues[SMALL], count_up, NULL, 0, 0, NULL, NULL, 0, NULL, NULL),
                  CL_INVALID_OPERATION);
    const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                             CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    assert_null(clCreateCommandQueueWithProperties(cl.context, small, on_device, &status));
    assert_status(status, CL_INVALID_QUEUE_PROPERTIES);
    cl_context alone = clCreateContext(NULL, 1, &small, NULL, NULL, NULL);
    assert_null(clCreatePipe(alone, 0, 4, 4, NULL, &status));
    assert_status(status, CL_INVALID_OPERATION);
    assert_null(clCreateBuffer(alone, 0, SMALL_DEVICE_MEMORY_BYTES + 1, NULL, &status));
    assert_status(status, CL_INVALID_BUFFER_SIZE);
    assert_ok(clReleaseContext(alone));

    cl_kernel kernel = build_kernel("kernel void k(local int *x) { *x = 1; }", NULL);
    size_t size = 2 * SMALL_DEVICE_GROUP;
    assert_ok(clSetKernelArg(kernel, 0, SMALL_DEVICE_LOCAL_BYTES * 2, NULL));
    assert_ok(clEnqueueNDRangeKernel(queues[FULL], kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    assert_status(clEnqueueNDRangeKernel(queues[SMALL], kernel, 1, NULL, &size, &size, 0, NULL, NULL),
                  CL_INVALID_WORK_ITEM_SIZE);
    assert_status(clEnqueueNDRangeKernel(queues[SMALL], kernel, 1, NULL, &size, NULL, 0, NULL, NULL),
                  CL_OUT_OF_RESOURCES);
    assert_ok(clReleaseKernel(kernel));
}

static void bytes_move_only_when_a_command_needs_them(void **state) {
    (void)state;
    add_on(CPU, add.kernel, add.sum, add.zeros);
    assert_words(FULL, add.sum, 1);
    assert_int_equal(probe.allocated_bytes, 0);
    add_on(FULL, add.kernel, add.sum, add.zeros);
    assert_moved(2 * BYTES, 0);
    add_on(FULL, add.kernel, add.sum, add.zeros);
    assert_words(FULL, add.sum, 3);
    assert_moved(0, 0);
    // The kernel only reads the zeros, so their copies stay valid.
    add_on(CPU, add.kernel, add.sum, add.zeros);
    assert_moved(0, BYTES);
    add_on(FULL, add.kernel, add.sum, add.zeros);
    assert_moved(BYTES, 0);

    void *mapped = clEnqueueMapBuffer(queues[FULL], add.sum, CL_TRUE, CL_MAP_READ, 256, 100, 0, NULL, NULL, NULL);
    assert_ok(clEnqueueUnmapMemObject(queues[FULL], add.sum, mapped, 0, NULL, NULL));
    assert_moved(0, 100);
    mapped = clEnqueueMapBuffer(queues[FULL], add.sum, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, BYTES, 0, NULL, NULL,
                                NULL);
    assert_ok(clEnqueueUnmapMemObject(queues[FULL], add.sum, memset(mapped, 0, BYTES), 0, NULL, NULL));
    assert_ok(clFinish(queues[FULL]));
    assert_moved(0, 0);
    assert_ok(clEnqueueMigrateMemObjects(queues[SMALL], 1, &add.sum, 0, 0, NULL, NULL));
    assert_words(SMALL, add.sum, 0);
    assert_moved(BYTES, 0);

    cl_mem blank = clCreateBuffer(cl.context, 0, BYTES, NULL, NULL);
    add_on(FULL, add.kernel, blank, add.zeros);
    assert_moved(0, 0);
    assert_ok(clReleaseMemObject(blank));
}

static void devices_share_a_buffer_through_sub_buffers(void **state) {
    (void)state;
    enum { PARTS = 4, ROUNDS = 20 };
    cl_mem parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        cl_buffer_region region = {i * BYTES / PARTS, BYTES / PARTS};
        parts[i] = clCreateSubBuffer(add.sum, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    }
    for (int i = 0; i < ROUNDS * PARTS; i++)
        assert_ok(
            start_adding(i % PARTS % DEVICES, add.kernel, parts[i % PARTS], add.zeros, WORDS / PARTS, NULL, NULL));
    for (int i = 0; i < DEVICES; i++) assert_ok(clFinish(queues[i]));
    assert_moved(2 * BYTES + BYTES / 2, 0);
    assert_words(CPU, add.sum, ROUNDS);
    assert_moved(0, BYTES / 2);
    for (int i = 0; i < PARTS; i++) assert_ok(clReleaseMemObject(parts[i]));
}

static void a_device_gets_a_whole_chain_before_any_of_it_ends(void **state) {
    (void)state;
    enum { LAUNCHES = 8 };
    cl_event gate = new_user_event(), events[LAUNCHES], across;
    atomic_int host_steps = 0;
    probe.is_paused = true;
    for (int i = 0; i < LAUNCHES; i++) {
        if (i == LAUNCHES / 2) {
            assert_int_equal(probe.started, 0);
            assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
            await_value(&probe.started, i);
        }
        assert_ok(start_adding(FULL, add.kernel, add.sum, add.zeros, WORDS, i ? NULL : gate, &events[i]));
    }
    add_step(queues[FULL], count_up, &host_steps, NULL);
    assert_ok(start_adding(CPU, add.kernel, add.sum, add.zeros, WORDS, events[LAUNCHES - 1], &across));
    await_value(&probe.started, LAUNCHES);
    nap();
    assert_true(event_status(events[0]) > CL_COMPLETE && event_status(across) > CL_RUNNING && !host_steps);

    probe.is_paused = false;
    wait_and_release(across);
    assert_words(CPU, add.sum, LAUNCHES + 1);
    cl_ulong end = 0;
    for (int i = 0; i < LAUNCHES; i++) {
        assert_true(INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_START) >= end);
        end = INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_END);
        wait_and_release(events[i]);
    }
    await_value(&host_steps, 1);
    wait_and_release(gate);
}

static void a_failed_wait_does_not_end_a_command_out_of_turn(void **state) {
    (void)state;
    cl_event gate = new_user_event(), failed;
    probe.is_paused = true;
    assert_ok(start_adding(FULL, add.kernel, add.sum, add.zeros, WORDS, NULL, NULL));
    assert_ok(start_adding(FULL, add.kernel, add.sum, add.zeros, WORDS, gate, &failed));
    assert_ok(start_adding(FULL, add.kernel, add.sum, add.zeros, WORDS, NULL, NULL));
    assert_ok(clSetUserEventStatus(gate, CL_INVALID_VALUE));
    assert_true(event_status(failed) > CL_COMPLETE);
    probe.is_paused = false;
    assert_words(FULL, add.sum, 2);
    assert_true(event_status(failed) < 0);
    assert_ok(clReleaseEvent(failed));
    assert_ok(clReleaseEvent(gate));
}

static void a_device_s_failures_leave_the_others_working(void **state) {
    (void)state;
    cl_event event;
    probe.next_failure = CL_OUT_OF_RESOURCES;
    assert_ok(start_adding(FULL, add.kernel, add.sum, add.zeros, WORDS, NULL, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(clFinish(queues[FULL]), CL_OUT_OF_RESOURCES);
    assert_ok(clReleaseEvent(event));

    cl_mem large = clCreateBuffer(cl.context, 0, SMALL_DEVICE_MEMORY_BYTES + 1, NULL, NULL);
    assert_status(start_adding(SMALL, add.kernel, large, add.zeros, WORDS, NULL, NULL),
                  CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_ok(clReleaseMemObject(large));
    add_on(CPU, add.kernel, add.sum, add.zeros);
    assert_words(SMALL, add.sum, 1);
}

static void a_buffer_on_shared_memory_stays_in_place(void **state) {
    (void)state;
    int *shared = memset(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0), 0, BYTES);
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);
    add_on(FULL, add.kernel, buffer, buffer);
    assert_int_equal(shared[WORDS - 1], 1);
    assert_int_equal(probe.allocated_bytes, 0);
    assert_ok(clReleaseMemObject(buffer));
    clSVMFree(cl.context, shared);
}

#define DEVICE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(only_a_context_opens_a_device),
        DEVICE_TEST(capabilities_are_reported_and_enforced),
        DEVICE_TEST(bytes_move_only_when_a_command_needs_them),
        DEVICE_TEST(devices_share_a_buffer_through_sub_buffers),
        DEVICE_TEST(a_device_gets_a_whole_chain_before_any_of_it_ends),
        DEVICE_TEST(a_failed_wait_does_not_end_a_command_out_of_turn),
        DEVICE_TEST(a_device_s_failures_leave_the_others_working),
        DEVICE_TEST(a_buffer_on_shared_memory_stays_in_place),
    };
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
