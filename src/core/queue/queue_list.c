#include "core/queue/queue_list.h"

#include "os/fork.h"

// For the lists of queues, which seldom change.
FORK_SAFE_LOCK(lock, )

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
