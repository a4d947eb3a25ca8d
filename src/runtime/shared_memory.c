#include "runtime/shared_memory.h"

#include "runtime/fork_lock.h"
#include "runtime/log.h"
#include "runtime/storage.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    SharedAllocation allocation;
    Storage storage;
} Entry;

FORK_SAFE_LOCK(lock, (void)0)
static void *entries; // a search tree

// Ranges that overlap are equal, so a range of one byte finds the allocation around it.
static int compare_ranges(const void *left, const void *right) {
    const SharedAllocation *a = left, *b = right;
    uintptr_t a_base = (uintptr_t)a->base, b_base = (uintptr_t)b->base;
    if (a_base < b_base) return b_base - a_base >= a->size ? -1 : 0;
    return a_base - b_base >= b->size;
}

static Entry *find_entry(const void *pointer) {
    Entry **node = tfind(&(SharedAllocation){.base = (char *)pointer, .size = 1}, &entries, compare_ranges);
    return node ? *node : NULL;
}

static void free_entry(Entry *entry) {
    storage_free(&entry->storage);
    object_unhold(entry->allocation.context);
    free(entry);
}

void *shared_allocate(const SharedAllocation *request, size_t alignment) {
    if (alignment < DEVICE_BASE_ALIGNMENT) alignment = DEVICE_BASE_ALIGNMENT;
    Entry *entry = malloc(sizeof *entry);
    if (!entry || !storage_allocate(&entry->storage, request->size + alignment - DEVICE_BASE_ALIGNMENT)) {
        free(entry);
        log_failure(__func__, CL_OUT_OF_RESOURCES, "there is no room for another %zu bytes", request->size);
        return NULL;
    }
    char *base = entry->storage.data + -(uintptr_t)entry->storage.data % alignment;
    entry->allocation = *request;
    entry->allocation.base = base;
    object_hold(request->context);
    lock_take();
    bool added = tsearch(entry, &entries, compare_ranges);
    lock_give();
    if (!added) free_entry(entry);
    return added ? base : NULL;
}

cl_int shared_free(cl_context context, void *base) {
    lock_take();
    Entry *entry = find_entry(base);
    bool found = entry && entry->allocation.base == base && entry->allocation.context == context;
    if (found) tdelete(entry, &entries, compare_ranges);
    lock_give();
    if (!found) return FAIL(CL_INVALID_VALUE, "%p is not the start of an allocation of this context", base);
    free_entry(entry);
    return CL_SUCCESS;
}

bool shared_find(const void *pointer, SharedAllocation *found) {
    lock_take();
    const Entry *entry = find_entry(pointer);
    if (entry) *found = entry->allocation;
    lock_give();
    return entry;
}

bool shared_overruns(const void *pointer, size_t size) {
    SharedAllocation found;
    return shared_find(pointer, &found) && size > found.size - ((const char *)pointer - found.base);
}
