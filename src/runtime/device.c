#include "runtime/device.h"

#include "runtime/cpu.h"
#include "runtime/log.h"
#include "runtime/os_machine.h"
#include "runtime/scheduler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct _cl_platform_id weft_platform;

static struct _cl_device_id root;
static uint64_t memory_bytes;

// A level above the CPU's would crash, so `WEFT_CPU` can only lower it.
static CpuLevel chosen_level(CpuLevel best) {
    const char *name = getenv("WEFT_CPU");
    if (!name || !*name) return best;
    for (CpuLevel level = 0; level < CPU_LEVEL_COUNT; level++)
        if (!strcasecmp(name, cpu_level_name(level))) return MIN(level, best);
    log_failure(__func__, CL_INVALID_VALUE, "WEFT_CPU is \"%s\", not sse4.2, avx2 or avx512, so it is ignored", name);
    return best;
}

static void open_root(void) {
    CpuLevel best;
    if (!cpu_best_level(&best)) return;
    object_init(&root.object, OBJECT_DEVICE, NULL);
    root.level = chosen_level(best);
    root.unit_count = os_open_machine();
    root.tasks = scheduler_task_list(0, root.unit_count);
}

cl_device_id device_root(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_root);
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
        .tasks = tasks,
        .partition = memcpy(device + 1, partition, partition_length * sizeof *partition),
        .partition_length = partition_length,
    };
    object_init(&device->object, OBJECT_DEVICE, destroy_part);
    return device;
}

static void read_memory(void) { memory_bytes = os_memory_bytes(); }

uint64_t device_memory_bytes(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_memory);
    return memory_bytes;
}

uint64_t device_max_allocation(void) { return device_memory_bytes() / 2; }
