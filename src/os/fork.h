// Surviving a fork, after which only the forking thread lives on in the child. A system without forks calls no hook.
#pragma once

#include "os/lock.h"

// Grows by one in the child of each fork.
extern unsigned os_fork_count;

// Any of them may be NULL.
void os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

// A global lock that a forked child finds free, with what it guards in a consistent state. `in_child` runs in the
// child, while the lock is still held.
#define FORK_SAFE_LOCK(name, in_child)                                                                                 \
    static OsLock name;                                                                                                \
    static void name##_take(void) { os_lock(&name); }                                                                  \
    static void name##_give(void) { os_unlock(&name); }                                                                \
    static void name##_give_in_child(void) {                                                                           \
        in_child;                                                                                                      \
        name##_give();                                                                                                 \
    }                                                                                                                  \
    __attribute__((constructor)) static void name##_register(void) {                                                   \
        os_on_fork(name##_take, name##_give, name##_give_in_child);                                                    \
    }
