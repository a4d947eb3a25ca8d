// Commands that only put memory in place: maps, unmaps and migrations. They keep their objects alive until they end.
#pragma once

#include "core/queue/command.h"

typedef struct {
    const cl_mem *objects;
    cl_uint count;
    MemoryUse use; // of the only object; without a `start`, its flags apply to the whole of each
} Migration;

// The command points at `migration`.
Command migration_command(cl_command_type type, Migration *migration);
