#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Starts a detached thread that takes only the signals of its own faults, free to run on the CPUs of any compute unit.
// `name` must outlast the call.
bool os_start_thread(const char *name, void *(*function)(void *), void *argument);

// The same, on the CPUs of one compute unit.
bool os_start_thread_on(unsigned unit, const char *name, void *(*function)(void *), void *argument);

void os_yield(void);
void os_nap(uint64_t duration_ns);

// How many bytes of stack the caller is known to have left.
size_t os_stack_room(void);

// A function that runs as a thread ends, for each thread that has armed it.
typedef struct {
    unsigned key;
    bool is_valid; // if the system has no room for another, it never runs
} OsExitHook;

OsExitHook os_new_exit_hook(void (*function)(void *argument));
void os_arm_exit_hook(OsExitHook hook, void *argument);
