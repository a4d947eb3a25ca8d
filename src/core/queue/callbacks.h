// The application's event callbacks. They run in order on a thread of their own, so they cannot stall a worker,
// recurse, or meet a lock that the calling thread holds.
#pragma once

#include "core/queue/event.h"

typedef void EventCallback(cl_event event, cl_int status, void *user_data);

cl_int callbacks_add(cl_event event, cl_int status, EventCallback *function, void *user_data);

// Many programs expect callbacks to have run when a wait returns. OpenCL does not promise that, and a callback may be
// waiting for the caller, so this gives up after a while.
void callbacks_await(atomic_uint *due);
