#include "core/device.h"

#include <stdlib.h>
#include <string.h>

struct _cl_platform_id weft_platform;

static void destroy_part(void *object) {
    cl_device_id device = object;
    object_unhold(device->parent);
    free(device);
}

cl_device_id device_new_part(cl_device_id parent, unsigned first_unit, unsigned unit_count,
                             const cl_device_partition_property *partition, size_t partition_length) {
    cl_device_id device = malloc(sizeof *device + partition_length * sizeof *partition);
    if (!device) return NULL;
    *device = (struct _cl_device_id){
        .ops = parent->ops,
        .capabilities = parent->capabilities,
        .loader = parent->loader,
        .ordinal = parent->ordinal,
        .first_unit = first_unit,
        .unit_count = unit_count,
        .parent = object_hold(parent),
        .partition = memcpy(device + 1, partition, partition_length * sizeof *partition),
        .partition_length = partition_length,
    };
    object_init(&device->object, OBJECT_DEVICE, destroy_part);
    if (device->ops->partition(device)) return device;
    object_release(device);
    return NULL;
}
