#include "runtime/memory.h"

#include "runtime/log.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    const void *pointer;
    size_t count;
} Mapping;

static void destroy_memory(void *object) {
    cl_mem memory = object;
    destructors_run(&memory->destructors, memory);
    tdestroy(memory->mappings, free);
    pthread_mutex_destroy(&memory->lock);
    storage_free(&memory->storage);
    object_release(memory->parent);
    object_unhold(memory->context);
    free(memory);
}

cl_int memory_new(cl_mem *result, cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size,
                  void *data, cl_mem parent) {
    Storage storage = {0};
    if (!data && !storage_allocate(&storage, size))
        return FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE, "there is no room for another %zu bytes", size);
    cl_mem memory = malloc(sizeof *memory);
    if (!memory) {
        storage_free(&storage);
        return OUT_OF_MEMORY();
    }
    *memory = (struct _cl_mem){
        .context = object_hold(context),
        .type = type,
        .flags = flags,
        .data = data ? data : storage.data,
        .size = size,
        .parent = object_retain(parent),
        .storage = storage,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    object_init(&memory->object, OBJECT_MEMORY, destroy_memory);
    *result = memory;
    return CL_SUCCESS;
}

static int compare_mappings(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const Mapping *)left)->pointer, b = (uintptr_t)((const Mapping *)right)->pointer;
    return (a > b) - (a < b);
}

bool memory_add_mapping(cl_mem memory, const void *pointer) {
    Mapping *fresh = malloc(sizeof *fresh);
    if (!fresh) return false;
    *fresh = (Mapping){.pointer = pointer};
    pthread_mutex_lock(&memory->lock);
    Mapping **node = tsearch(fresh, &memory->mappings, compare_mappings);
    Mapping *mapping = node ? *node : NULL;
    if (mapping) {
        mapping->count++;
        memory->map_count++;
    }
    pthread_mutex_unlock(&memory->lock);
    if (mapping != fresh) free(fresh);
    return node;
}

bool memory_remove_mapping(cl_mem memory, const void *pointer) {
    pthread_mutex_lock(&memory->lock);
    Mapping **node = tfind(&(Mapping){.pointer = pointer}, &memory->mappings, compare_mappings);
    Mapping *mapping = node ? *node : NULL;
    if (mapping) {
        memory->map_count--;
        if (--mapping->count == 0) {
            tdelete(mapping, &memory->mappings, compare_mappings);
            free(mapping);
        }
    }
    pthread_mutex_unlock(&memory->lock);
    return node;
}
