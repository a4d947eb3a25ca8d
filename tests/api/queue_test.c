#include "support/steps.h"

enum { OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, ON_DEVICE = OUT_OF_ORDER | CL_QUEUE_ON_DEVICE };

static void queue_reports_what_it_was_given(void **state) {
    (void)state;
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_queue_properties reported[3];
    cl_command_queue queue = EXTENSION(clCreateCommandQueueWithPropertiesKHR)(cl.context, cl.device, list, NULL);
    assert_ptr_equal(INFO(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), cl.context);
    assert_ptr_equal(INFO(cl_device_id, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), cl.device);
    assert_ok(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof reported, reported, NULL));
    assert_memory_equal(reported, list, sizeof list);
    assert_status(clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    assert_status(clGetCommandQueueInfo(queue, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    cl_command_queue_properties before;
    assert_ok(clSetCommandQueueProperty(queue, OUT_OF_ORDER, CL_TRUE, &before));
    assert_int_equal(before, CL_QUEUE_PROFILING_ENABLE);
    assert_int_equal(INFO(cl_bitfield, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), before | OUT_OF_ORDER);
    assert_ok(clRetainCommandQueue(queue));
    assert_int_equal(INFO(cl_uint, clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT), 2);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseCommandQueue(queue));
}

static void bad_queues_are_refused(void **state) {
    (void)state;
    const cl_queue_properties bad[][5] = {
        {1, 1},
        {CL_QUEUE_PROPERTIES, 1 << 20},
        {CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT},
        {CL_QUEUE_SIZE, 4096},
        {CL_QUEUE_PROPERTIES, ON_DEVICE, CL_QUEUE_SIZE, UINT32_MAX},
    };
    cl_int status;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_null(clCreateCommandQueueWithProperties(cl.context, cl.device, bad[i], &status));
        assert_status(status, CL_INVALID_VALUE);
    }
    assert_null(clCreateCommandQueue(cl.context, cl.device, ON_DEVICE, &status));
    assert_status(status, CL_INVALID_VALUE);
    assert_null(clCreateCommandQueue(cl.context, NULL, 0, &status));
    assert_status(status, CL_INVALID_DEVICE);
    assert_status(clFlush((cl_command_queue)cl.context), CL_INVALID_COMMAND_QUEUE);
}

static cl_command_queue default_queue(void) {
    return INFO(cl_command_queue, clGetCommandQueueInfo, cl.queue, CL_QUEUE_DEVICE_DEFAULT);
}

static void default_device_queue_is_shared_and_replaceable(void **state) {
    (void)state;
    cl_command_queue first = new_queue(ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT), other = new_queue(ON_DEVICE);
    assert_ptr_equal(new_queue(ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT), first);
    assert_ptr_equal(default_queue(), first);
    assert_true(INFO(cl_uint, clGetCommandQueueInfo, first, CL_QUEUE_SIZE) > 0);
    assert_status(clEnqueueBarrier(first), CL_INVALID_COMMAND_QUEUE);
    assert_status(clSetDefaultDeviceCommandQueue(cl.context, cl.device, cl.queue), CL_INVALID_COMMAND_QUEUE);
    assert_ok(clSetDefaultDeviceCommandQueue(cl.context, cl.device, other));
    assert_ptr_equal(default_queue(), other);
    assert_ok(clReleaseCommandQueue(other));
    assert_null(default_queue());
    for (int i = 0; i < 2; i++) assert_ok(clReleaseCommandQueue(first));
}

static void in_order_commands_wait_their_turn(void **state) {
    (void)state;
    atomic_int count = 0;
    cl_event gate = new_user_event(), marker;
    add_step(cl.queue, count_up, &count, gate);
    add_step(cl.queue, count_up, &count, NULL);
    assert_ok(clEnqueueMarker(cl.queue, &marker));
    assert_ok(clFlush(cl.queue));
    nap();
    assert_int_equal(count, 0);
    assert_int_equal(event_status(marker), CL_SUBMITTED);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_and_release(marker);
    assert_int_equal(count, 2);
    wait_and_release(gate);
    assert_status(clEnqueueMarker(cl.queue, NULL), CL_INVALID_VALUE);
}

static void only_barriers_hold_back_out_of_order_commands(void **state) {
    (void)state;
    atomic_int count = 0;
    cl_command_queue queue = new_queue(OUT_OF_ORDER);
    cl_event gate = new_user_event(), marker;
    add_step(queue, count_up, &count, gate);
    assert_ok(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    wait_and_release(enqueue_step(queue, count_up, &count, NULL));
    assert_ok(clEnqueueBarrier(queue));
    add_step(queue, count_up, &count, NULL);
    nap();
    assert_int_equal(count, 1);
    assert_int_equal(event_status(marker), CL_SUBMITTED);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(queue));
    assert_int_equal(count, 3);
    wait_and_release(marker);
    wait_and_release(gate);
    assert_ok(clReleaseCommandQueue(queue));
}

static void barriers_with_lists_wait_for_those_alone(void **state) {
    (void)state;
    atomic_int count = 0;
    cl_command_queue queue = new_queue(OUT_OF_ORDER);
    cl_event unrelated = new_user_event(), gate = new_user_event();
    add_step(queue, count_up, &count, unrelated);
    assert_ok(clEnqueueWaitForEvents(queue, 1, &gate));
    assert_status(clEnqueueWaitForEvents(queue, 0, NULL), CL_INVALID_VALUE);
    cl_event last = enqueue_step(queue, count_up, &count, NULL);
    nap();
    assert_int_equal(count, 0);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_and_release(last);
    assert_int_equal(count, 1);
    // Releasing the queue cancels nothing, and nothing needs a flush.
    assert_ok(clReleaseCommandQueue(queue));
    assert_ok(clSetUserEventStatus(unrelated, CL_COMPLETE));
    await_value(&count, 2);
    wait_and_release(gate);
    wait_and_release(unrelated);
}

static void waiting_thread_takes_no_later_command(void **state) {
    (void)state;
    for (int round = 0; round < 50; round++) {
        atomic_int count = 0, flag = 0;
        cl_event first = enqueue_step(cl.queue, count_up, &count, NULL);
        add_step(cl.queue, await_flag, &flag, NULL);
        wait_and_release(first);
        flag = 1;
        assert_ok(clFinish(cl.queue));
    }
}

typedef struct {
    int value;
    union {
        cl_mem buffer;
        int *data;
    };
} Store;

static void store(void *args) { *((Store *)args)->data = ((Store *)args)->value; }

static void native_kernel_gets_a_copy_with_pointers(void **state) {
    (void)state;
    int seen;
    cl_mem buffer = new_buffer(sizeof seen, NULL);
    cl_event gate = new_user_event();
    Store args = {.value = 7, .buffer = buffer};
    const void *place = &args.buffer;
    assert_ok(clEnqueueNativeKernel(cl.queue, store, &args, sizeof args, 1, &buffer, &place, 1, &gate, NULL));
    assert_ptr_equal(args.buffer, buffer);
    args.value = 8;
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    read_buffer(buffer, sizeof seen, &seen);
    assert_int_equal(seen, 7);
    wait_and_release(gate);
    assert_ok(clReleaseMemObject(buffer));
}

static void bad_native_kernels_are_refused(void **state) {
    Store args = {0};
    const void *inside = &args.buffer, *outside = state;
#define NATIVE(...) clEnqueueNativeKernel(cl.queue, __VA_ARGS__, 0, NULL, NULL)
    assert_status(NATIVE(NULL, NULL, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(NATIVE(store, NULL, 4, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(NATIVE(store, &args, sizeof args, 1, NULL, NULL), CL_INVALID_VALUE);
    assert_status(NATIVE(store, &args, sizeof args, 1, &args.buffer, &outside), CL_INVALID_VALUE);
    assert_status(NATIVE(store, &args, sizeof args, 1, &args.buffer, &inside), CL_INVALID_MEM_OBJECT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queue_reports_what_it_was_given),
        cmocka_unit_test(bad_queues_are_refused),
        cmocka_unit_test(default_device_queue_is_shared_and_replaceable),
        cmocka_unit_test(in_order_commands_wait_their_turn),
        cmocka_unit_test(only_barriers_hold_back_out_of_order_commands),
        cmocka_unit_test(barriers_with_lists_wait_for_those_alone),
        cmocka_unit_test(waiting_thread_takes_no_later_command),
        cmocka_unit_test(native_kernel_gets_a_copy_with_pointers),
        cmocka_unit_test(bad_native_kernels_are_refused),
    };
    return RUN_TESTS(tests);
}
