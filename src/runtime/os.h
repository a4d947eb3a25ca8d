// The calls that depend on the operating system: time, threads and pages.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OS_PAGE_BYTES = 4096, OS_HUGE_PAGE_BYTES = 2 << 20 };

#define OS_FOREVER UINT64_MAX

// A mutex that is held so briefly that spinning on it beats sleeping.
#define OS_BRIEF_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

// The clock of profiling and of the device and host timers.
uint64_t os_now_ns(void);

// Starts a detached thread that takes only the signals of its own faults, free to run on any CPU of the root device.
bool os_start_thread(const char *name, void *(*function)(void *), void *argument);
// The same, on the CPUs of one compute unit.
bool os_start_thread_on(unsigned unit, const char *name, void *(*function)(void *), void *argument);
void os_yield(void);
void os_nap(uint64_t duration_ns);

// How many bytes of stack the caller is known to have left.
size_t os_stack_room(void);

// Grows by one in the child of each fork.
extern unsigned os_fork_count;

// Sleeps while `*word` is `expected`, and may return early. False means that the time ran out.
bool os_sleep_on(atomic_uint *word, unsigned expected, uint64_t timeout_ns);
void os_wake_all(atomic_uint *word);

// Zeroed, writable pages, or NULL.
void *os_map(size_t size);
void os_unmap(void *pages, size_t size);

// A stack with a guard page below it. Takes and gives its top.
void *os_map_stack(size_t size);
void os_unmap_stack(void *top, size_t size);
