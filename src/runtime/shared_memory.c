#include "runtime/shared_memory.h"

#include "os/fork.h"
#include "runtime/event.h"
#include "runtime/log.h"
#include "runtime/storage.h"
#include "util/tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    TreeNode node;
    SharedAllocation allocation;
    Storage storage;
    atomic_uint holders;
} Entry;

FORK_SAFE_LOCK(lock, (void)0)
static TreeNode *entries;

static int compare_to_range(const void *pointer, const TreeNode *node) {
    const SharedAllocation *allocation = &((const Entry *)node)->allocation;
    return (uintptr_t)pointer < (uintptr_t)allocation->base ? -1 : !shared_holds(allocation, pointer);
}

static Entry *find_entry(const void *pointer) { return (Entry *)tree_find(entries, pointer, compare_to_range); }

static void release_entry(Entry *entry) {
    if (atomic_fetch_sub(&entry->holders, 1) != 1) return;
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
    atomic_init(&entry->holders, 1);
    object_hold(request->context);
    lock_take();
    tree_add(&entries, &entry->node, base, compare_to_range);
    lock_give();
    return base;
}

static cl_int no_such_allocation(const void *base) {
    return FAIL(CL_INVALID_VALUE, "%p is not the start of an allocation of this context", base);
}

// NULL if there is none.
static Entry *take_entry(cl_context context, const void *base) {
    lock_take();
    Entry *entry = find_entry(base);
    bool found = entry && entry->allocation.base == base && entry->allocation.context == context;
    if (found) tree_take(&entries, base, compare_to_range);
    lock_give();
    return found ? entry : NULL;
}

cl_int shared_free(cl_context context, void *base) {
    Entry *entry = take_entry(context, base);
    if (!entry) return no_such_allocation(base);
    release_entry(entry);
    return CL_SUCCESS;
}

static void release_at_end(cl_event event, cl_int status, void *entry) {
    (void)event, (void)status;
    release_entry(entry);
}

// Any kernel can follow a stored pointer without saying so. The bytes stay until those that are pending have ended,
// and for ever if that cannot be arranged.
static cl_int outlast_queue(Entry *entry, cl_command_queue queue) {
    cl_event marker;
    if (!atomic_load(&queue->pending)) return CL_SUCCESS;
    atomic_fetch_add(&entry->holders, 1);
    cl_int status = enqueue(queue, &(Command){.type = CL_COMMAND_MARKER}, &(Ordering){.event = &marker});
    if (status) return status;
    status = event_when_ended(marker, release_at_end, entry);
    object_release(marker);
    return status;
}

cl_int shared_free_after_use(cl_context context, void *base) {
    Entry *entry = take_entry(context, base);
    if (!entry) return no_such_allocation(base);
    cl_int result = CL_SUCCESS;
    for (cl_command_queue queue = NULL; (queue = context_next_host_queue(context, queue));) {
        cl_int waiting = queue_await_users(queue, &entry->allocation), keeping = outlast_queue(entry, queue);
        if (waiting || keeping) result = CL_OUT_OF_HOST_MEMORY;
    }
    release_entry(entry);
    return result;
}

bool shared_is_named_in(const SharedAllocation *allocation, const void *arguments, size_t size) {
    for (size_t at = 0; at + sizeof(char *) <= size; at += sizeof(char *)) {
        const char *word;
        memcpy(&word, (const char *)arguments + at, sizeof word);
        if (shared_holds(allocation, word) || word == allocation->base + allocation->size) return true;
    }
    return false;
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
