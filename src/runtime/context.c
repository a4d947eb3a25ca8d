#include "runtime/context.h"

#include "os/fork.h"
#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

// For the lists of queues, which seldom change.
FORK_SAFE_LOCK(lock, )

static void destroy_context(void *object) {
    cl_context context = object;
    destructors_run(&context->destructors, context);
    for (cl_uint i = 0; i < context->device_count; i++) object_unhold(context->devices[i]);
    free(context);
}

cl_context context_new(const cl_device_id *devices, cl_uint device_count, const cl_context_properties *properties,
                       size_t property_count) {
    size_t property_bytes = property_count * sizeof *properties;
    cl_context context = calloc(1, sizeof *context + property_bytes + device_count * sizeof *devices);
    if (!context) return NULL;
    object_init(&context->object, OBJECT_CONTEXT, destroy_context);
    context->properties = (cl_context_properties *)(context + 1);
    context->property_count = property_count;
    if (properties) memcpy(context->properties, properties, property_bytes);
    context->devices = (cl_device_id *)(context->properties + property_count);
    for (cl_uint i = 0; i < device_count; i++)
        if (context_device_index(context, devices[i]) < 0)
            context->devices[context->device_count++] = object_hold(devices[i]);
    return context;
}

int context_device_index(cl_context context, cl_device_id device) {
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i] == device) return (int)i;
    return -1;
}

void context_report(cl_context context, const char *text) {
    if (context->notify) context->notify(text, NULL, 0, context->notify_data);
}

void context_add_queue(cl_command_queue queue) {
    lock_take();
    if ((queue->older = queue->context->queues)) queue->older->newer = queue;
    queue->context->queues = queue;
    lock_give();
}

void context_remove_queue(cl_command_queue queue) {
    lock_take();
    *(queue->newer ? &queue->newer->older : &queue->context->queues) = queue->older;
    if (queue->older) queue->older->newer = queue->newer;
    lock_give();
}

cl_command_queue context_default_queue(cl_context context, cl_device_id device) {
    lock_take();
    cl_command_queue queue = context->queues;
    while (queue && !(queue->is_default && queue->device == device && object_try_hold(queue))) queue = queue->older;
    lock_give();
    if (queue) object_unhold(object_retain(queue));
    return queue;
}

void context_set_default_queue(cl_command_queue queue) {
    lock_take();
    for (cl_command_queue other = queue->context->queues; other; other = other->older)
        if (other->device == queue->device) other->is_default = other == queue;
    lock_give();
}

cl_command_queue context_next_host_queue(cl_context context, cl_command_queue previous) {
    lock_take();
    cl_command_queue queue = previous ? previous->older : context->queues;
    while (queue && (queue_has(queue, CL_QUEUE_ON_DEVICE) || !object_try_hold(queue))) queue = queue->older;
    lock_give();
    if (previous) object_unhold(previous);
    return queue;
}
