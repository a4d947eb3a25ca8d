#include "runtime/memory.h"

#include "os/lock.h"
#include "runtime/log.h"
#include "util/tree.h"

#include <stdlib.h>

typedef struct {
    TreeNode node;
    const void *pointer;
} Mapping;

static void destroy_memory(void *object) {
    cl_mem memory = object;
    destructors_run(&memory->destructors, memory);
    while (memory->mappings) free(tree_take_any(&memory->mappings));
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
    };
    object_init(&memory->object, OBJECT_MEMORY, destroy_memory);
    *result = memory;
    return CL_SUCCESS;
}

static int compare_to_mapping(const void *pointer, const TreeNode *node) {
    uintptr_t a = (uintptr_t)pointer, b = (uintptr_t)((const Mapping *)node)->pointer;
    return (a > b) - (a < b);
}

bool memory_add_mapping(cl_mem memory, const void *pointer) {
    Mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return false;
    mapping->pointer = pointer;
    os_lock(&memory->lock);
    tree_add(&memory->mappings, &mapping->node, pointer, compare_to_mapping);
    memory->map_count++;
    os_unlock(&memory->lock);
    return true;
}

bool memory_remove_mapping(cl_mem memory, const void *pointer) {
    os_lock(&memory->lock);
    TreeNode *mapping = tree_take(&memory->mappings, pointer, compare_to_mapping);
    bool found = mapping;
    if (found) memory->map_count--;
    os_unlock(&memory->lock);
    free(mapping);
    return found;
}
