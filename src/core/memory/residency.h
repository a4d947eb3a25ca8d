// Where the bytes of a memory object are. The host has a copy, and so has each discrete device that has used it.
// Each run of bytes has a mask of the copies that are valid. Sub-buffers and images on an object share its residency.
#pragma once

#include "core/context.h"

// The host's copy takes the first bit of a mask.
enum { MAX_DISCRETE_DEVICES = 63 };

typedef struct Residency Residency;

enum {
    USE_READS = 1 << 0,
    USE_WRITES = 1 << 1,   // without USE_READS, every byte is replaced
    USE_ON_HOST = 1 << 2,  // whatever the device of the command
    USE_ANYWHERE = 1 << 3, // with USE_READS alone: the host's copy serves as well as the device's
};

// A run of bytes that a command reads or writes. `start` lies in the host's copy.
typedef struct {
    Residency *residency; // if NULL, all devices use the bytes where they are
    char *start;
    size_t size;
    unsigned flags;
} MemoryUse;

// No copy of a blank object is valid, so nothing moves until it is written. NULL if memory is short.
Residency *residency_new(cl_context context, char *host_copy, size_t size, bool is_blank);
void residency_free(Residency *residency);

typedef cl_int UseFunction(const MemoryUse *use, cl_device_id device);

// As a command is enqueued: allocates the device's copy, if it has none yet.
UseFunction residency_reserve;

// As it starts: makes that copy valid, and if the command writes, the only valid one.
UseFunction residency_acquire;

// The same, and it says where the bytes are.
cl_int residency_locate(const MemoryUse *use, cl_device_id device, char **address);

// The address of a use that has been reserved.
char *residency_address(const MemoryUse *use, cl_device_id device);
