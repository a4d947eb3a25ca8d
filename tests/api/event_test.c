#include "support/steps.h"

#include <pthread.h>

enum { LONG_CHAIN = 100000, UNSET = 99 };

static void note_status(cl_event event, cl_int status, void *seen) {
    (void)event;
    atomic_store((atomic_int *)seen, status);
}

static cl_event marker_after(cl_command_queue queue, cl_event event) {
    cl_event marker;
    assert_ok(clEnqueueMarkerWithWaitList(queue, event != NULL, event ? &event : NULL, &marker));
    return marker;
}

static void events_describe_themselves(void **state) {
    (void)state;
    cl_event user = new_user_event(), marker = marker_after(cl.queue, user);
    assert_null(INFO(cl_command_queue, clGetEventInfo, user, CL_EVENT_COMMAND_QUEUE));
    assert_ptr_equal(INFO(cl_command_queue, clGetEventInfo, marker, CL_EVENT_COMMAND_QUEUE), cl.queue);
    assert_ptr_equal(INFO(cl_context, clGetEventInfo, user, CL_EVENT_CONTEXT), cl.context);
    assert_int_equal(INFO(cl_uint, clGetEventInfo, user, CL_EVENT_COMMAND_TYPE), CL_COMMAND_USER);
    assert_int_equal(INFO(cl_uint, clGetEventInfo, marker, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
    assert_ok(clRetainEvent(marker));
    assert_int_equal(INFO(cl_uint, clGetEventInfo, marker, CL_EVENT_REFERENCE_COUNT), 2);
    assert_ok(clReleaseEvent(marker));
    assert_status(clGetEventInfo(user, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(clSetUserEventStatus(marker, CL_COMPLETE), CL_INVALID_EVENT);
    assert_status(clSetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
    assert_ok(clSetUserEventStatus(user, CL_COMPLETE));
    assert_status(clSetUserEventStatus(user, CL_COMPLETE), CL_INVALID_OPERATION);
    wait_and_release(marker);
    wait_and_release(user);
}

static void bad_wait_lists_are_refused(void **state) {
    (void)state;
    cl_context other = clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL);
    cl_event own = marker_after(cl.queue, NULL), foreign = clCreateUserEvent(other, NULL), none = NULL;
    assert_status(clEnqueueBarrierWithWaitList(cl.queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_status(clEnqueueBarrierWithWaitList(cl.queue, 0, &own, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_status(clEnqueueBarrierWithWaitList(cl.queue, 1, &none, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_status(clEnqueueBarrierWithWaitList(cl.queue, 1, &foreign, NULL), CL_INVALID_CONTEXT);
    assert_status(clWaitForEvents(2, (cl_event[]){own, foreign}), CL_INVALID_CONTEXT);
    assert_status(clWaitForEvents(2, (cl_event[]){own, NULL}), CL_INVALID_EVENT);
    wait_and_release(own);
    assert_ok(clReleaseEvent(foreign));
    assert_ok(clReleaseContext(other));
}

static void failure_reaches_dependents_and_spares_the_queue(void **state) {
    (void)state;
    atomic_int count = 0, seen = UNSET;
    cl_event gate = new_user_event(), first = enqueue_step(cl.queue, count_up, &count, gate);
    cl_event second = enqueue_step(cl.queue, count_up, &count, first);
    assert_ok(clSetEventCallback(second, CL_COMPLETE, note_status, &seen));
    assert_ok(clSetUserEventStatus(gate, -1000));
    assert_status(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(event_status(gate), -1000);
    await_value(&seen, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    cl_event late = enqueue_step(cl.queue, count_up, &count, gate);
    wait_and_release(enqueue_step(cl.queue, count_up, &count, NULL));
    assert_true(event_status(late) < 0);
    assert_int_equal(count, 1);
    const cl_event all[] = {gate, first, second, late};
    for (size_t i = 0; i < COUNT_OF(all); i++) assert_ok(clReleaseEvent(all[i]));
}

static void failure_does_not_wait_for_other_events(void **state) {
    (void)state;
    cl_event gates[] = {new_user_event(), new_user_event()}, marker;
    assert_ok(clEnqueueMarkerWithWaitList(cl.queue, 2, gates, &marker));
    assert_ok(clSetUserEventStatus(gates[1], -1));
    assert_status(clWaitForEvents(1, &marker), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_ok(clFinish(cl.queue));
    assert_ok(clReleaseEvent(marker));
    assert_ok(clSetUserEventStatus(gates[0], CL_COMPLETE));
    for (int i = 0; i < 2; i++) assert_ok(clReleaseEvent(gates[i]));
}

static void abandoned_user_event_fails_its_dependents(void **state) {
    (void)state;
    cl_event gate = new_user_event(), marker = marker_after(cl.queue, gate);
    assert_ok(clReleaseEvent(gate));
    assert_status(clWaitForEvents(1, &marker), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_ok(clReleaseEvent(marker));
}

static void callbacks_follow_the_status(void **state) {
    (void)state;
    atomic_int flag = 0, seen[] = {[CL_COMPLETE] = UNSET, [CL_RUNNING] = UNSET, [CL_SUBMITTED] = UNSET};
    cl_event gate = new_user_event(), event = enqueue_step(cl.queue, await_flag, &flag, gate);
    for (cl_int status = 0; status <= CL_SUBMITTED; status++)
        assert_ok(clSetEventCallback(event, status, note_status, &seen[status]));
    assert_status(clSetEventCallback(event, CL_QUEUED, note_status, NULL), CL_INVALID_VALUE);
    assert_status(clSetEventCallback(event, CL_COMPLETE, NULL, NULL), CL_INVALID_VALUE);
    await_value(&seen[CL_SUBMITTED], CL_SUBMITTED);
    assert_int_equal(seen[CL_RUNNING], UNSET);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    await_value(&seen[CL_RUNNING], CL_RUNNING);
    assert_int_equal(event_status(event), CL_RUNNING);
    assert_int_equal(seen[CL_COMPLETE], UNSET);
    assert_ok(clReleaseEvent(event));
    flag = 1;
    await_value(&seen[CL_COMPLETE], CL_COMPLETE);
    wait_and_release(gate);
}

static pthread_mutex_t application_lock = PTHREAD_MUTEX_INITIALIZER;

static void note_under_lock(cl_event event, cl_int status, void *seen) {
    pthread_mutex_lock(&application_lock);
    note_status(event, status, seen);
    pthread_mutex_unlock(&application_lock);
}

static void callback_may_need_a_lock_that_the_waiter_holds(void **state) {
    (void)state;
    atomic_int seen = UNSET;
    pthread_mutex_lock(&application_lock);
    cl_event marker = marker_after(cl.queue, NULL);
    assert_ok(clSetEventCallback(marker, CL_COMPLETE, note_under_lock, &seen));
    wait_and_release(marker);
    pthread_mutex_unlock(&application_lock);
    await_value(&seen, CL_COMPLETE);
}

static void enqueue_another(cl_event event, cl_int status, void *left) {
    if (event) clReleaseEvent(event);
    if (status == CL_COMPLETE && atomic_fetch_sub((atomic_int *)left, 1) > 1)
        clSetEventCallback(marker_after(cl.queue, NULL), CL_COMPLETE, enqueue_another, left);
}

static void callbacks_chain_without_recursion(void **state) {
    (void)state;
    static atomic_int left = LONG_CHAIN;
    enqueue_another(NULL, CL_COMPLETE, &left);
    await_value(&left, 0);
    assert_ok(clFinish(cl.queue));
}

static void long_chains_across_queues_end(void **state) {
    (void)state;
    cl_command_queue queues[] = {cl.queue, new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    for (cl_int status = -1; status <= CL_COMPLETE; status++) {
        cl_event gate = new_user_event(), last = marker_after(cl.queue, gate);
        for (int i = 0; i < LONG_CHAIN; i++) {
            cl_event next = marker_after(queues[i % 2], last);
            assert_ok(clReleaseEvent(last));
            last = next;
        }
        assert_ok(clSetUserEventStatus(gate, status));
        assert_status(clWaitForEvents(1, &last), status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
        assert_ok(clReleaseEvent(last));
        assert_ok(clReleaseEvent(gate));
    }
    assert_ok(clReleaseCommandQueue(queues[1]));
}

static cl_ulong time_of(cl_event event, cl_profiling_info name) {
    return INFO(cl_ulong, clGetEventProfilingInfo, event, name);
}

static void note_time(void *time) { clGetHostTimer(cl.device, time); }

static void profiling_brackets_the_command(void **state) {
    (void)state;
    cl_ulong inside;
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event direct = marker_after(queue, NULL), unprofiled = marker_after(cl.queue, NULL), gate = new_user_event();
    cl_event event = enqueue_step(queue, note_time, &inside, gate);
    const cl_event silent[] = {unprofiled, gate, event};
    for (size_t i = 0; i < COUNT_OF(silent); i++)
        assert_status(clGetEventProfilingInfo(silent[i], CL_PROFILING_COMMAND_END, 0, NULL, NULL),
                      CL_PROFILING_INFO_NOT_AVAILABLE);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(queue));
    assert_in_range(time_of(direct, CL_PROFILING_COMMAND_END), 1, time_of(event, CL_PROFILING_COMMAND_QUEUED));
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; name++)
        assert_true(time_of(event, name) <= time_of(event, name + 1));
    assert_in_range(inside, time_of(event, CL_PROFILING_COMMAND_START), time_of(event, CL_PROFILING_COMMAND_END));
    assert_status(clGetEventProfilingInfo(event, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_ok(clReleaseCommandQueue(queue));
    wait_and_release(direct);
    for (size_t i = 0; i < COUNT_OF(silent); i++) wait_and_release(silent[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_describe_themselves),
        cmocka_unit_test(bad_wait_lists_are_refused),
        cmocka_unit_test(failure_reaches_dependents_and_spares_the_queue),
        cmocka_unit_test(failure_does_not_wait_for_other_events),
        cmocka_unit_test(abandoned_user_event_fails_its_dependents),
        cmocka_unit_test(callbacks_follow_the_status),
        cmocka_unit_test(callback_may_need_a_lock_that_the_waiter_holds),
        cmocka_unit_test(callbacks_chain_without_recursion),
        cmocka_unit_test(long_chains_across_queues_end),
        cmocka_unit_test(profiling_brackets_the_command),
    };
    return RUN_TESTS(tests);
}
