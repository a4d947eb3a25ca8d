#include "tools/layer/record/allocations.h"

#include "util/map.h"

typedef void CL_CALLBACK FreeFunction(cl_command_queue, cl_uint, void **, void *);

// A record is reused when its address is.
static Arena arena;
static Map by_base;
static Allocations all;

static void *add(cl_context context, void *base, size_t size, cl_svm_mem_flags flags, bool is_usm) {
    if (!base) return NULL;
    lock_state();
    Allocation *allocation = map_get(&by_base, base);
    if (!allocation) {
        map_put(&arena, &by_base, base, allocation = NEW(&arena, Allocation, 1));
        PUSH(&arena, all, allocation);
    }
    *allocation = (Allocation){base, size, context, flags, is_usm, true, allocation->pins};
    unlock_state();
    return base;
}

// Returns true if it is pinned, and so is left for unpin_allocations to free.
static bool put_off_free(const void *base) {
    lock_state();
    Allocation *allocation = base ? map_get(&by_base, base) : NULL;
    bool is_pinned = allocation && allocation->pins;
    if (allocation) allocation->is_live = false;
    unlock_state();
    return is_pinned;
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    return add(context, next.clSVMAlloc(context, flags, size, alignment), size, flags, false);
}

static void free_svm(cl_context context, void *pointer) {
    if (!put_off_free(pointer)) next.clSVMFree(context, pointer);
}

static void CL_CALLBACK free_all_svm(cl_command_queue queue, cl_uint count, void **pointers, void *context) {
    (void)queue;
    for (cl_uint i = 0; i < count; i++) free_svm(context, pointers[i]);
}

// A function of the application's comes back through clSVMFree.
static cl_int enqueue_free_svm(cl_command_queue queue, cl_uint count, void **pointers, FreeFunction *function,
                               void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (!function) function = free_all_svm, data = QUERY(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    return next.clEnqueueSVMFree(queue, count, pointers, function, data, wait_count, waits, event);
}

void watch_allocations(cl_icd_dispatch *table) {
    table->clSVMAlloc = allocate_svm;
    table->clSVMFree = free_svm;
    table->clEnqueueSVMFree = enqueue_free_svm;
}

#define ALLOCATE_USM(name, ...)                                                                                        \
    name##_fn allocate = EXTENSION(context, name);                                                                     \
    if (!allocate && status) *status = CL_INVALID_CONTEXT;                                                             \
    return allocate ? add(context, allocate(context, __VA_ARGS__, size, alignment, status), size, 0, true) : NULL

void *allocate_host_intel(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *status) {
    ALLOCATE_USM(clHostMemAllocINTEL, properties);
}

void *allocate_device_intel(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
    ALLOCATE_USM(clDeviceMemAllocINTEL, device, properties);
}

void *allocate_shared_intel(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
    ALLOCATE_USM(clSharedMemAllocINTEL, device, properties);
}

cl_int free_intel(cl_context context, void *pointer) {
    clMemFreeINTEL_fn release = EXTENSION(context, clMemFreeINTEL);
    return !release ? CL_INVALID_CONTEXT : put_off_free(pointer) ? CL_SUCCESS : release(context, pointer);
}

// The application expects to wait for the launches that may use the memory, and a pin lasts as long as one of them.
cl_int free_blocking_intel(cl_context context, void *pointer) {
    clMemBlockingFreeINTEL_fn release = EXTENSION(context, clMemBlockingFreeINTEL);
    if (!release) return CL_INVALID_CONTEXT;
    lock_state();
    Allocation *allocation = pointer ? map_get(&by_base, pointer) : NULL;
    while (allocation && allocation->pins) await_change(OS_FOREVER);
    if (allocation) allocation->is_live = false;
    unlock_state();
    return release(context, pointer);
}

static void pin(Arena *list_arena, Allocations *pinned, Allocation *allocation) {
    for (uint32_t i = 0; i < pinned->count; i++)
        if (pinned->items[i] == allocation) return;
    allocation->pins++;
    PUSH(list_arena, *pinned, allocation);
}

bool pin_allocations(Arena *list_arena, Allocations *pinned, cl_context context, const void *pointer) {
    bool found = false;
    lock_state();
    for (uint32_t i = 0; i < all.count; i++) {
        Allocation *allocation = all.items[i];
        if (!allocation->is_live || allocation->context != context) continue;
        if (pointer && (uintptr_t)pointer - (uintptr_t)allocation->base > allocation->size) continue;
        pin(list_arena, pinned, allocation);
        found = true;
    }
    unlock_state();
    return found;
}

void unpin_allocations(const Allocations *pinned) {
    for (uint32_t i = 0; i < pinned->count; i++) {
        lock_state();
        pinned->items[i]->pins--;
        Allocation allocation = *pinned->items[i];
        announce_change();
        unlock_state();
        if (allocation.pins || allocation.is_live) continue;
        if (allocation.is_usm)
            free_intel(allocation.context, allocation.base);
        else
            next.clSVMFree(allocation.context, allocation.base);
    }
}
