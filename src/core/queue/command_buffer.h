// Recorded commands. They replay as one command, in the order of recording, which meets every sync point.
#pragma once

#include "core/queue/queue.h"
#include "os/lock.h"

enum { MAX_COMMAND_BUFFER_PROPERTIES = 3 };

struct _cl_command_buffer_khr {
    Object object;
    cl_command_queue queue;
    cl_command_buffer_properties_khr property_list[MAX_COMMAND_BUFFER_PROPERTIES];
    size_t property_count;
    OsLock lock; // for recording; nothing changes once it is finalized
    Command *commands;
    size_t capacity;
    atomic_uint count;
    uint64_t cost_ns;
    bool needs_host; // a command is more than work for the device
    atomic_bool finalized;
};

// NULL if memory is short.
cl_command_buffer_khr command_buffer_new(cl_command_queue queue);

// Sync points count the commands from 1. `sync_point` may be NULL.
cl_int command_buffer_record(cl_command_buffer_khr buffer, const Command *command, cl_sync_point_khr *sync_point);
cl_int command_buffer_finalize(cl_command_buffer_khr buffer);

// The command points at `buffer`, which must be finalized.
Command command_buffer_command(cl_command_buffer_khr *buffer);
