#include "support/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 500, CHILD_SECONDS = 120 };

typedef struct {
    StepFunction *function;
    void *data;
} Step;

static void run_step(void *argument) {
    const Step *step = argument;
    step->function(step->data);
}

cl_event enqueue_step(cl_command_queue queue, StepFunction *function, void *data, cl_event after) {
    cl_event event;
    Step step = {function, data};
    assert_ok(clEnqueueNativeKernel(queue, run_step, &step, sizeof step, 0, NULL, NULL, after != NULL,
                                    after ? &after : NULL, &event));
    return event;
}

void add_step(cl_command_queue queue, StepFunction *function, void *data, cl_event after) {
    assert_ok(clReleaseEvent(enqueue_step(queue, function, data, after)));
}

void count_up(void *counter) { atomic_fetch_add((atomic_int *)counter, 1); }

void await_flag(void *flag) { await_value(flag, 1); }

void wait_and_release(cl_event event) {
    assert_ok(clWaitForEvents(1, &event));
    assert_ok(clReleaseEvent(event));
}

void nap(void) { usleep(NAP_MICROSECONDS); }

void await_value(atomic_int *value, int expected) {
    while (atomic_load(value) != expected) nap();
}

void assert_child_succeeds(void (*body)(void)) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(CHILD_SECONDS);
        body();
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
