#include "core/object.h"

#include "core/errors.h"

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

void object_renew_dispatch(Object *object) {
    if (object->dispatch_data != loader_data) object->dispatch_data = loader_data;
}

void object_init(Object *object, ObjectKind kind, void (*destroy)(void *object)) {
    *object = (Object){loader_dispatch, loader_data, kind, 1, destroy};
}

static void let_go(Object *object, uint64_t amount) {
    // Each release pairs with the last one, which must see all that the other holders wrote.
    if (atomic_fetch_sub_explicit(&object->references, amount, memory_order_acq_rel) != amount) return;
    object->kind = 0;
    object->destroy(object);
}

void object_release(void *handle) {
    if (handle) let_go(handle, 1);
}

void object_unhold(void *handle) { let_go(handle, OBJECT_HOLD); }

bool object_try_hold(void *handle) {
    Object *object = handle;
    uint64_t seen = atomic_load(&object->references);
    while (seen && !atomic_compare_exchange_weak(&object->references, &seen, seen + OBJECT_HOLD)) {
    }
    return seen;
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
