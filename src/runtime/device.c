#include "runtime/device.h"

#include "arch/arch.h"
#include "os/lock.h"
#include "os/topology.h"
#include "runtime/log.h"
#include "runtime/scheduler.h"

#include <stdlib.h>
#include <string.h>

struct _cl_platform_id weft_platform;

static struct _cl_device_id root;
static uint64_t memory_bytes;

static void open_root(void) {
    if (!(root.instructions = arch_chosen_instruction_set())) return;
    object_init(&root.object, OBJECT_DEVICE, NULL);
    root.level = cpu_level_named(root.instructions->name);
    root.unit_count = os_open_machine();
    root.tasks = scheduler_task_list(0, root.unit_count);
}

cl_device_id device_root(void) {
    static OsOnce once;
    os_once(&once, open_root);
    return root.tasks ? &root : NULL;
}

static void destroy_part(void *object) {
    cl_device_id device = object;
    object_unhold(device->parent);
    free(device);
}

cl_device_id device_new_part(cl_device_id parent, unsigned first_unit, unsigned unit_count,
                             const cl_device_partition_property *partition, size_t partition_length) {
    struct TaskList *tasks = scheduler_task_list(first_unit, unit_count);
    cl_device_id device = tasks ? malloc(sizeof *device + partition_length * sizeof *partition) : NULL;
    if (!device) return NULL;
    *device = (struct _cl_device_id){
        .parent = object_hold(parent),
        .first_unit = first_unit,
        .unit_count = unit_count,
        .level = parent->level,
        .instructions = parent->instructions,
        .tasks = tasks,
        .partition = memcpy(device + 1, partition, partition_length * sizeof *partition),
        .partition_length = partition_length,
    };
    object_init(&device->object, OBJECT_DEVICE, destroy_part);
    return device;
}

static void read_memory(void) { memory_bytes = os_memory_bytes(); }

uint64_t device_memory_bytes(void) {
    static OsOnce once;
    os_once(&once, read_memory);
    return memory_bytes;
}

uint64_t device_max_allocation(void) { return device_memory_bytes() / 2; }
