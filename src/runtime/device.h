// The platform and its devices. A device is a run of the machine's compute units.
#pragma once

#include "abi/cpu_level.h"
#include "arch/arch.h"
#include "runtime/object.h"

// What the device reports, and the rest of the runtime enforces.
enum {
    DEVICE_LOCAL_MEMORY_BYTES = 1 << 20,
    DEVICE_BASE_ALIGNMENT = 128, // in bytes, of buffers and of the origins of sub-buffers
    DEVICE_MAX_PARAMETER_BYTES = 4096,
    DEVICE_MAX_CONSTANT_ARGS = 512,
    DEVICE_MAX_IMAGE_ARGS = 128, // of each kind of access
    DEVICE_MAX_SAMPLERS = 128,
    DEVICE_MAX_IMAGE2D_SIZE = 16384,
    DEVICE_MAX_IMAGE3D_SIZE = 2048,
    DEVICE_MAX_IMAGE_LAYERS = 2048,
    DEVICE_MAX_IMAGE_BUFFER_PIXELS = 1 << 27,
    DEVICE_IMAGE_ALIGNMENT = 1, // in pixels, of the pitch and the base of an image made from a buffer
    DEVICE_MAX_PIPE_ARGS = 16,
    DEVICE_MAX_PIPE_RESERVATIONS = 1,
    DEVICE_MAX_PIPE_PACKET_BYTES = 1024,
    DEVICE_PRINTF_BYTES = 1 << 20,
    DEVICE_MAX_CONSTANT_BYTES = 1 << 24,
    DEVICE_QUEUE_PREFERRED_BYTES = 1 << 20,
    DEVICE_QUEUE_MAX_BYTES = 1 << 26,
    DEVICE_MAX_QUEUES = 1024,
    DEVICE_MAX_EVENTS = 1 << 16,
    DEVICE_MIN_SUB_GROUP_SIZE = 4,
    DEVICE_MAX_SUB_GROUP_SIZE = 64,
};

struct _cl_platform_id {
    Object object;
};

struct _cl_device_id {
    Object object;
    cl_device_id parent; // NULL for the root device
    unsigned first_unit, unit_count;
    CpuLevel level;
    const InstructionSet *instructions;
    struct TaskList *tasks;
    // How it was split from its parent, as the call that made it spelled that.
    cl_device_partition_property *partition;
    size_t partition_length;
};

extern struct _cl_platform_id weft_platform;

// NULL if the CPU is below the lowest instruction level.
cl_device_id device_root(void);

// NULL if memory is short. It copies `partition`.
cl_device_id device_new_part(cl_device_id parent, unsigned first_unit, unsigned unit_count,
                             const cl_device_partition_property *partition, size_t partition_length);

// These follow the memory limit of the control group. The first call reads it.
uint64_t device_memory_bytes(void);
uint64_t device_max_allocation(void);
