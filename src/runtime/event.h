// Events: the state of a command, and what depends on it.
#pragma once

#include "runtime/queue.h"

typedef enum { TIME_QUEUED, TIME_SUBMIT, TIME_START, TIME_END, TIME_COMPLETE, TIME_COUNT } EventTime;

struct _cl_event {
    Object object;
    cl_context context;
    cl_command_queue queue; // NULL for a user event
    Command command;
    atomic_int status;
    uint64_t times[TIME_COUNT]; // if the queue profiles
};

// NULL if memory is short.
cl_event event_new_user(cl_context context);
// Takes CL_COMPLETE or an error. False if the status was set before.
bool event_set_user_status(cl_event event, cl_int status);

// Gives the final status: CL_COMPLETE or an error.
cl_int event_wait(cl_event event);

// Calls `function` when the event has ended, on the thread that ends it, or at once. It must not block.
typedef void EventFunction(cl_event event, cl_int status, void *data);
cl_int event_when_ended(cl_event event, EventFunction *function, void *data);

// Keeps a command that is running or lingering from ending until a matching `event_settle`, on any thread.
// A `status` other than CL_SUCCESS makes it fail.
void event_linger(cl_event event);
void event_settle(cl_event event, cl_int status);
