#include "tools/layer/record/known.h"

#include "util/map.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    KnownKind kind;
    json_t *record;
} Known;

cl_icd_dispatch next;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static Arena arena;
static Map by_handle;

void lock_state(void) { pthread_mutex_lock(&lock); }
void unlock_state(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void guard_forks(void) { pthread_atfork(lock_state, unlock_state, unlock_state); }

bool await_change(const struct timespec *deadline) {
    return !(deadline ? pthread_cond_timedwait(&change, &lock, deadline) : pthread_cond_wait(&change, &lock));
}

void announce_change(void) { pthread_cond_broadcast(&change); }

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
