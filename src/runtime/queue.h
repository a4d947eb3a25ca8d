// Command queues: the order of commands.
#pragma once

#include "runtime/command.h"
#include "runtime/context.h"

enum { MAX_QUEUE_PROPERTIES = 5 };

struct _cl_command_queue {
    Object object;
    cl_context context;
    cl_device_id device;
    _Atomic(cl_command_queue_properties) properties;
    cl_uint size; // of an on-device queue
    cl_queue_properties property_list[MAX_QUEUE_PROPERTIES];
    size_t property_count;
};

static inline bool queue_has(cl_command_queue queue, cl_command_queue_properties property) {
    return atomic_load_explicit(&queue->properties, memory_order_relaxed) & property;
}

// Whether this is a valid queue that the host may put commands on.
static inline bool is_host_queue(cl_command_queue queue) {
    return object_is(queue, OBJECT_QUEUE) && !queue_has(queue, CL_QUEUE_ON_DEVICE);
}

#define CHECK_HOST_QUEUE(queue) (is_host_queue(queue) ? CL_SUCCESS : invalid_object(__func__, OBJECT_QUEUE))

// Waits for every command enqueued so far.
cl_int queue_finish(cl_command_queue queue);
