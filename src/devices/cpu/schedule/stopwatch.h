// Times short stretches of one thread's work to about a percent, at a third of the cost of the system's clock.
#pragma once

#include "arch/arch.h"

typedef struct {
    uint64_t ticks;
} Stopwatch;

static inline Stopwatch stopwatch_start(void) { return (Stopwatch){arch_ticks()}; }
uint64_t stopwatch_ns(Stopwatch watch);
