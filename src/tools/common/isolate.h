// Running a function in a process of its own, because a driver or a kernel may crash or hang.
#pragma once

#include "tools/common/tool.h"

#define SHORTEST_TIMEOUT_SECONDS 0.001

typedef struct {
    double timeout_seconds;
    bool runs_exit_handlers; // in which drivers write their caches
} Isolation;

// What the function returned, or how its process ended.
typedef struct {
    json_t *answer;
    const char *mishap; // such as "crashes (Segmentation fault)"
} Outcome;

typedef json_t *Probe(const void *argument);
// What the function prints goes to standard error.
Outcome run_isolated(const Isolation *isolation, Probe *probe, const void *argument);
