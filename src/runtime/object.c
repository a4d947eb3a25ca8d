#include "runtime/object.h"

#include "runtime/log.h"

#include <stdlib.h>

typedef struct Destructor {
    struct Destructor *next;
    DestructorFunction *function;
    void *user_data;
} Destructor;

static const void *loader_dispatch;
static void *loader_data;

void object_set_dispatch(const void *dispatch, void *dispatch_data) {
    loader_dispatch = dispatch;
    loader_data = dispatch_data;
}

void object_init(Object *object, ObjectKind kind, void (*destroy)(void *object)) {
    *object = (Object){loader_dispatch, loader_data, kind, 1, destroy};
}

void object_release(void *handle) {
    Object *object = handle;
    // Whoever drops the last reference must see all that the other holders wrote.
    if (!object || atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) != 1) return;
    object->kind = 0;
    object->destroy(object);
}

cl_int destructors_add(Destructors *list, DestructorFunction *function, void *user_data) {
    if (!function) return FAIL(CL_INVALID_VALUE, "the callback is NULL");
    Destructor *added = malloc(sizeof *added);
    if (!added) return OUT_OF_MEMORY();
    *added = (Destructor){atomic_load(list), function, user_data};
    while (!atomic_compare_exchange_weak(list, &added->next, added)) {
    }
    return CL_SUCCESS;
}

void destructors_run(Destructors *list, void *object) {
    for (Destructor *at = atomic_exchange(list, NULL), *next; at; at = next) {
        next = at->next;
        at->function(object, at->user_data);
        free(at);
    }
}
