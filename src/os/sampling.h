// Interrupts threads to see where they are.
#pragma once

#include <stdint.h>

// It runs on the interrupted thread, as a signal handler does.
typedef void SampleFunction(uintptr_t program_counter);

// From now on the caller is interrupted after each period of its own CPU time, which the system rounds up to its tick.
// All threads must give the same function. A forked child must call it again.
void os_sample_thread(uint64_t period_ns, SampleFunction *function);
