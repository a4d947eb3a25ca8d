// The memory that a launch can reach, as regions that do not overlap. Arguments that alias share a region.
#pragma once

#include "tools/layer/record/allocations.h"

// Something that the driver can read: a buffer, an image or an allocation.
typedef struct {
    cl_mem space; // the object that it is part of, or NULL if `start` is an address in the host
    uint64_t start, size;
    cl_mem object;                // or NULL
    const Allocation *allocation; // or NULL
    json_t *argument;             // or NULL
    uint32_t region;
} View;

typedef struct {
    uint64_t start, size;
} MemoryRegion;

typedef struct {
    Arena arena;
    cl_context context;
    Allocations pinned;
    LIST(View) views;
    LIST(MemoryRegion) regions;
    json_t *memory; // the manifest's, without contents
    uint64_t bytes;
} ReachedMemory;

typedef LIST(cl_event) Events;

static inline Events just(cl_event *event) { return (Events){event, 1, 1}; }

// Also gives `arguments` their form in the manifest. Returns NULL, or why the launch cannot be recorded.
const char *find_reach(ReachedMemory *reach, json_t *arguments, const json_t *other_pointers);
void free_reach(ReachedMemory *reach);

// Enqueues a chain of commands that read each region into `contents`, after `waits`. Adds them to `reads`, even if one
// fails.
cl_int enqueue_reads(ReachedMemory *reach, cl_command_queue queue, char *const *contents, Events waits, Events *reads);
