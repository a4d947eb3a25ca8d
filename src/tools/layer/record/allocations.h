// The application's shared memory, from clSVMAlloc and cl_intel_unified_shared_memory.
#pragma once

#include "tools/layer/record/known.h"
#include "util/arena.h"

typedef struct {
    char *base;
    size_t size;
    cl_context context;
    cl_svm_mem_flags flags;
    bool is_usm, is_live;
    unsigned pins; // while it has any, a free is put off
} Allocation;

typedef LIST(Allocation *) Allocations;

void watch_allocations(cl_icd_dispatch *table);
void *allocate_host_intel(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *status);
void *allocate_device_intel(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status);
void *allocate_shared_intel(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status);
cl_int free_intel(cl_context context, void *pointer);
cl_int free_blocking_intel(cl_context context, void *pointer);

// Pins the allocation that `pointer` is in or just past, and adds it to the list if it is not there. NULL is all of
// them. Returns false if there is none.
bool pin_allocations(Arena *arena, Allocations *pinned, cl_context context, const void *pointer);
void unpin_allocations(const Allocations *pinned);
