// A function of the host as a command.
#include "api/api.h"
#include "core/memory/memory.h"
#include "core/memory/shared_memory.h"
#include "core/queue/queue.h"
#include "util/numbers.h"

#include <string.h>

// A kept call is followed by its arguments and its buffers.
typedef struct {
    _Alignas(COMMAND_ALIGNMENT) void (*function)(void *);
    char *args;
    size_t args_size;
    cl_uint buffer_count;
    const cl_mem *buffers;
    const void **places; // in the caller's arguments; NULL in a kept call
} NativeCall;

static size_t buffers_offset(const NativeCall *call) {
    return ROUND_UP(sizeof *call + call->args_size, sizeof(cl_mem));
}

static void keep_call(void *copy, const void *original) {
    const NativeCall *from = original;
    NativeCall *to = copy;
    cl_mem *buffers = (cl_mem *)((char *)copy + buffers_offset(from));
    *to = *from;
    to->buffers = buffers;
    to->places = NULL;
    if (from->args) to->args = memcpy(to + 1, from->args, from->args_size);
    for (cl_uint i = 0; i < from->buffer_count; i++) {
        buffers[i] = object_retain(from->buffers[i]);
        if (from->places)
            memcpy(to->args + ((const char *)from->places[i] - from->args), &buffers[i]->data, sizeof(void *));
    }
}

static void drop_call(void *copy) {
    const NativeCall *call = copy;
    for (cl_uint i = 0; i < call->buffer_count; i++) object_release(call->buffers[i]);
}

static bool call_names(const void *copy, const SharedAllocation *allocation) {
    const NativeCall *call = copy;
    return shared_is_named_in(allocation, call->args, call->args_size);
}

static cl_int for_each_buffer(const void *data, UseFunction *function, cl_device_id device) {
    const NativeCall *call = data;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; !status && i < call->buffer_count; i++) {
        MemoryUse use = memory_use(call->buffers[i], USE_READS | USE_WRITES | USE_ON_HOST);
        status = function(&use, device);
    }
    return status;
}

// Its cost is unknown and it never blocks, so it always runs as a kept copy.
static cl_int run_call(void *data, const Execution *execution) {
    (void)execution;
    const NativeCall *call = data;
    call->function(call->args);
    return CL_SUCCESS;
}

static cl_int check_call(const NativeCall *call, cl_context context) {
    if (!call->function) return FAIL(CL_INVALID_VALUE, "the function is NULL");
    if (!call->args != !call->args_size) return FAIL(CL_INVALID_VALUE, "the arguments and their size disagree");
    if (call->args_size > context_max_allocation(context))
        return FAIL(CL_OUT_OF_HOST_MEMORY, "the arguments are too large");
    if (!call->buffer_count != !call->buffers || !call->buffer_count != !call->places)
        return FAIL(CL_INVALID_VALUE, "the buffers, their places and their count disagree");
    for (cl_uint i = 0; i < call->buffer_count; i++) {
        uintptr_t offset = (uintptr_t)call->places[i] - (uintptr_t)call->args;
        if (call->args_size < sizeof(void *) || offset > call->args_size - sizeof(void *))
            return FAIL(CL_INVALID_VALUE, "the place of buffer %u is outside the arguments", i);
        if (!is_buffer(call->buffers[i])) return FAIL(CL_INVALID_MEM_OBJECT, "object %u is not a buffer", i);
        if (call->buffers[i]->context != context) return FAIL(CL_INVALID_CONTEXT, "buffer %u has another context", i);
    }
    return CL_SUCCESS;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *args, size_t args_size,
                             cl_uint buffer_count, const cl_mem *buffers, const void **places, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event) {
    static const CommandOps ops = {run_call, keep_call, drop_call, call_names, for_each_buffer};
    NativeCall call = {function, args, args_size, buffer_count, buffers, places};
    cl_int status = CHECK_HOST_QUEUE(queue);
    if (status || (status = check_call(&call, queue->context))) return status;
    if (!queue->device->capabilities->has_native_kernels)
        return FAIL(CL_INVALID_OPERATION, "the device runs no native kernels");
    Command command = {.type = CL_COMMAND_NATIVE_KERNEL,
                       .ops = &ops,
                       .data = &call,
                       .size = buffers_offset(&call) + buffer_count * sizeof(cl_mem),
                       .cost_ns = COST_UNKNOWN};
    return enqueue(queue, &command, &(Ordering){wait_count, wait_list, event, false});
}
