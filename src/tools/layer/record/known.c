#include "tools/layer/record/known.h"

#include "os/fork.h"
#include "os/os.h"
#include "util/map.h"

#include <stdlib.h>

typedef struct {
    KnownKind kind;
    json_t *record;
} Known;

cl_icd_dispatch next;

static OsLock lock;
static atomic_uint changes;
static Arena arena;
static Map by_handle;

void lock_state(void) { os_lock(&lock); }
void unlock_state(void) { os_unlock(&lock); }

__attribute__((constructor)) static void guard_forks(void) { os_on_fork(lock_state, unlock_state, unlock_state); }

bool await_change(uint64_t deadline_ns) {
    unsigned seen = changes;
    uint64_t now = os_now_ns();
    if (now >= deadline_ns) return false;
    unlock_state();
    os_sleep_on(&changes, seen, deadline_ns == OS_FOREVER ? OS_FOREVER : deadline_ns - now);
    lock_state();
    return true;
}

void announce_change(void) {
    changes++;
    os_wake_all(&changes);
}

void know(const void *handle, KnownKind kind, json_t *record) {
    lock_state();
    Known *known = handle ? map_get(&by_handle, handle) : NULL;
    if (!known && handle && record) map_put(&arena, &by_handle, handle, known = NEW(&arena, Known, 1));
    json_t *old = known ? known->record : record;
    if (known) *known = (Known){kind, record};
    unlock_state();
    json_decref(old);
}

json_t *recall(const void *handle, KnownKind kind) {
    lock_state();
    const Known *known = handle ? map_get(&by_handle, handle) : NULL;
    json_t *record = known && known->kind == kind ? json_incref(known->record) : NULL;
    unlock_state();
    return record;
}

bool is_known(const void *handle, KnownKind kind) {
    json_t *record = recall(handle, kind);
    json_decref(record);
    return record;
}

void *extension_address(cl_context context, const char *name) {
    size_t size = 0;
    next.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size);
    cl_device_id *devices = size ? malloc(size) : NULL;
    cl_platform_id platform = devices && !next.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL)
                                  ? QUERY(cl_platform_id, clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM)
                                  : NULL;
    free(devices);
    return platform ? next.clGetExtensionFunctionAddressForPlatform(platform, name) : NULL;
}
