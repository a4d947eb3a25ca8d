// Runs launches on the CPU.
#pragma once

#include "core/program/launch.h"

// What the `host` field of a running launch points to.
typedef struct {
    const KernelLaunch *launch;
    const Execution *execution;
    atomic_bool has_printed;
    _Atomic(cl_event) finished; // made when it first enqueues a block, and complete when its work-items are
} KernelRun;

cl_int run_kernel(const KernelLaunch *launch, const Execution *execution);
