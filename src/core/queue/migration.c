#include "core/queue/migration.h"

#include "core/memory/memory.h"

#include <string.h>

enum { BUS_BYTES_PER_NS = 8 };

static MemoryUse use_at(const Migration *migration, cl_uint index) {
    return migration->use.start ? migration->use : memory_use(migration->objects[index], migration->use.flags);
}

static cl_int for_each_migrated(const void *data, UseFunction *function, cl_device_id device) {
    const Migration *migration = data;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; !status && i < migration->count; i++) {
        MemoryUse use = use_at(migration, i);
        status = function(&use, device);
    }
    return status;
}

// The memory of every command is in place before it runs.
static cl_int run_migration(void *data, const Execution *execution) {
    (void)data, (void)execution;
    return CL_SUCCESS;
}

// In a kept copy, the objects follow the record.
static void keep_migration(void *copy, const void *original) {
    Migration *migration = memcpy(copy, original, sizeof *migration);
    migration->objects = memcpy(migration + 1, migration->objects, migration->count * sizeof(cl_mem));
    for (cl_uint i = 0; i < migration->count; i++) object_hold(migration->objects[i]);
}

static void drop_migration(void *copy) {
    const Migration *migration = copy;
    for (cl_uint i = 0; i < migration->count; i++) object_unhold(migration->objects[i]);
}

static uint64_t cost_ns(const Migration *migration) {
    uint64_t bytes = 0;
    for (cl_uint i = 0; i < migration->count && (migration->use.flags & USE_READS); i++)
        if (migration->objects[i]->residency) bytes += use_at(migration, i).size;
    return bytes / BUS_BYTES_PER_NS;
}

Command migration_command(cl_command_type type, Migration *migration) {
    static const CommandOps ops = {run_migration, keep_migration, drop_migration, .for_each_use = for_each_migrated};
    return (Command){.type = type,
                     .ops = &ops,
                     .data = migration,
                     .size = sizeof *migration + migration->count * sizeof(cl_mem),
                     .cost_ns = cost_ns(migration)};
}
