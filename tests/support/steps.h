// Commands made of C functions, and parts of a test that run in a process of their own.
#pragma once

#include "support/support.h"

#include <stdatomic.h>

#define IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))

typedef void StepFunction(void *data);

// Enqueues `function(data)` as a native kernel, after an event if `after` is not NULL.
cl_event enqueue_step(cl_command_queue queue, StepFunction *function, void *data, cl_event after);
// The same, for a caller that wants no event.
void add_step(cl_command_queue queue, StepFunction *function, void *data, cl_event after);

// Steps on an atomic_int.
void count_up(void *counter);
void await_flag(void *flag);

void wait_and_release(cl_event event);
void nap(void);

// Returns when `*value` is `expected`.
void await_value(atomic_int *value, int expected);

// Runs `body` in a forked child, which then calls `exit`, and checks that it succeeded.
void assert_child_succeeds(void (*body)(void));
