#include "os/fork.h"

#include <pthread.h>

unsigned os_fork_count;

void os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}

static void count_fork(void) { os_fork_count++; }

__attribute__((constructor)) static void watch_forks(void) { os_on_fork(NULL, NULL, count_fork); }
