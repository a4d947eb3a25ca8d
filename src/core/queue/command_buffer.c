#include "core/queue/command_buffer.h"

#include "core/errors.h"

#include <stdlib.h>

static void destroy_command_buffer(void *object) {
    cl_command_buffer_khr buffer = object;
    for (unsigned i = 0; i < buffer->count; i++) command_drop(&buffer->commands[i]);
    free(buffer->commands);
    object_release(buffer->queue);
    free(buffer);
}

cl_command_buffer_khr command_buffer_new(cl_command_queue queue) {
    cl_command_buffer_khr buffer = malloc(sizeof *buffer);
    if (!buffer) return NULL;
    *buffer = (struct _cl_command_buffer_khr){.queue = object_retain(queue)};
    object_init(&buffer->object, OBJECT_COMMAND_BUFFER, destroy_command_buffer);
    return buffer;
}

static cl_int append(cl_command_buffer_khr buffer, const Command *command) {
    if (buffer->finalized) return FAIL(CL_INVALID_OPERATION, "the command buffer is finalized");
    if (buffer->count == buffer->capacity) {
        size_t capacity = 2 * buffer->capacity + 4;
        Command *commands = realloc(buffer->commands, capacity * sizeof *commands);
        if (!commands) return OUT_OF_MEMORY();
        buffer->commands = commands;
        buffer->capacity = capacity;
    }
    cl_int status = queue_for_each_use(buffer->queue, command, residency_reserve);
    if (status || (status = command_keep(&buffer->commands[buffer->count], command))) return status;
    buffer->needs_host |= command->ops && (!command->is_device_work || command->may_linger);
    if (__builtin_add_overflow(buffer->cost_ns, command->cost_ns, &buffer->cost_ns)) buffer->cost_ns = COST_UNKNOWN;
    buffer->count++;
    return CL_SUCCESS;
}

cl_int command_buffer_record(cl_command_buffer_khr buffer, const Command *command, cl_sync_point_khr *sync_point) {
    os_lock(&buffer->lock);
    cl_int status = append(buffer, command);
    if (status == CL_SUCCESS && sync_point) *sync_point = buffer->count;
    os_unlock(&buffer->lock);
    return status;
}

cl_int command_buffer_finalize(cl_command_buffer_khr buffer) {
    os_lock(&buffer->lock);
    bool again = atomic_exchange(&buffer->finalized, true);
    os_unlock(&buffer->lock);
    return again ? FAIL(CL_INVALID_OPERATION, "the command buffer is already finalized") : CL_SUCCESS;
}

static cl_int replay(void *data, const Execution *execution) {
    cl_command_buffer_khr buffer = *(cl_command_buffer_khr *)data;
    cl_int status = CL_SUCCESS;
    for (unsigned i = 0; i < buffer->count && status == CL_SUCCESS; i++)
        status = command_run_within(&buffer->commands[i], execution);
    return status;
}

static void keep_replay(void *copy, const void *original) { *(void **)copy = object_hold(*(void *const *)original); }
static void drop_replay(void *copy) { object_unhold(*(void **)copy); }

static bool replay_names(const void *copy, const SharedAllocation *allocation) {
    cl_command_buffer_khr buffer = *(const cl_command_buffer_khr *)copy;
    for (unsigned i = 0; i < buffer->count; i++)
        if (command_may_use(&buffer->commands[i], allocation)) return true;
    return false;
}

Command command_buffer_command(cl_command_buffer_khr *buffer) {
    static const CommandOps ops = {.run = replay, .keep = keep_replay, .drop = drop_replay, .names = replay_names};
    return (Command){.type = CL_COMMAND_COMMAND_BUFFER_KHR,
                     .ops = &ops,
                     .data = buffer,
                     .size = sizeof *buffer,
                     .cost_ns = (*buffer)->cost_ns,
                     .is_device_work = !(*buffer)->needs_host};
}
