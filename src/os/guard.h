// For a process of Weft's own, which must end with a report however it goes wrong.
#pragma once

#include <stddef.h>

// The two functions run as signal handlers do.
typedef struct {
    size_t stack_bytes, memory_bytes;
    unsigned ticks_per_second; // of the process's CPU time, so an idle process never wakes
    void (*on_tick)(void);
    void (*on_crash)(const char *what); // NULL if the stack has overflowed; it must not return
} ProcessGuard;

// For the main thread. It also has the heap keep freed pages, for the next piece of work.
void os_guard_process(const ProcessGuard *guard);

// In bytes, since that call.
size_t os_heap_growth(void);

// Lets go of the working directory, and of all files but the standard streams.
void os_drop_inheritance(void);
