// A global mutex that a forked child finds unlocked, with what it guards in a consistent state.
#pragma once

#include <pthread.h>

// `in_child` runs in the child, while the lock is still held.
#define FORK_SAFE_LOCK(name, in_child)                                                                                 \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;                                                           \
    static void name##_take(void) { pthread_mutex_lock(&name); }                                                       \
    static void name##_give(void) { pthread_mutex_unlock(&name); }                                                     \
    static void name##_give_in_child(void) {                                                                           \
        in_child;                                                                                                      \
        name##_give();                                                                                                 \
    }                                                                                                                  \
    __attribute__((constructor)) static void name##_register(void) {                                                   \
        pthread_atfork(name##_take, name##_give, name##_give_in_child);                                                \
    }
