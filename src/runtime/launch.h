// Launches of kernels, as commands.
#pragma once

#include "runtime/command.h"
#include "runtime/variants.h"

// It borrows what it points to, until a copy of it is kept.
typedef struct {
    cl_program program;
    KernelCode *code;
    Launch launch;
    LaunchFacts facts;
    Choice choice;        // if it has no variant, one is chosen when it runs
    void *const *objects; // for each argument, the object that it uses or NULL; NULL for a block
    Span literal;         // of a block; a kept copy's first argument is the address of its own copy
} KernelLaunch;

// What the `host` field of a running launch points to.
typedef struct {
    const KernelLaunch *launch;
    const Execution *execution;
    atomic_bool has_printed;
    _Atomic(cl_event) finished; // made when it first enqueues a block, and complete when its work-items are
} KernelRun;

// Compiles the kernel, if it has no code for this launch yet.
cl_int launch_choose_code(KernelLaunch *launch);

// It has a cost only if an earlier launch predicts it.
Command launch_command(KernelLaunch *launch);
