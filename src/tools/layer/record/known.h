// What the recorder knows of the application's objects, and the lock over all of its state.
#pragma once

#include "os/lock.h"
#include "tools/common/api.h"
#include "tools/common/text.h"

// The functions of the driver, or of the next layer.
extern cl_icd_dispatch next;

// The driver is never called with this lock held, since it may run the application's callbacks.
void lock_state(void);
void unlock_state(void);
// With the lock held. A NULL deadline is none. Returns false once it has passed.
bool await_change(uint64_t deadline_ns);
void announce_change(void);

typedef enum { KNOWN_MEMORY, KNOWN_SAMPLER, KNOWN_QUEUE, KNOWN_PROGRAM, KNOWN_KERNEL, KNOWN_EVENT } KnownKind;

// Takes over `record`; NULL forgets. A record lasts until its address is used again, so no release need be watched.
void know(const void *handle, KnownKind kind, json_t *record);
// A new reference to the record, or NULL. One that may change is read and changed only under the lock.
json_t *recall(const void *handle, KnownKind kind);
bool is_known(const void *handle, KnownKind kind);

static inline json_t *json_pointer(const void *pointer) { return json_integer((json_int_t)(uintptr_t)pointer); }
static inline void *pointer_in(const json_t *value) { return (void *)(uintptr_t)json_integer_value(value); }

// What a clGet...Info function gives, or 0.
#define QUERY(Type, function, ...)                                                                                     \
    ({                                                                                                                 \
        Type answer = {0};                                                                                             \
        next.function(__VA_ARGS__, sizeof answer, &answer, NULL);                                                      \
        answer;                                                                                                        \
    })

// The same for text, as JSON. It is NULL if there is none.
#define QUERY_JSON(function, ...)                                                                                      \
    ({                                                                                                                 \
        Bytes answer = {0};                                                                                            \
        QUERY_TEXT(answer, next.function, __VA_ARGS__);                                                                \
        json_t *string = answer.size ? json_text(answer.data) : NULL;                                                  \
        bytes_free(&answer);                                                                                           \
        string;                                                                                                        \
    })

// The driver's function of an extension, on the platform of a context.
void *extension_address(cl_context context, const char *name);
#define EXTENSION(context, name) ((name##_fn)extension_address(context, #name))
