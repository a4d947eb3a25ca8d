// Takes the memory before and after a launch, without making the application's thread wait.
#pragma once

#include "tools/layer/record/regions.h"
#include "tools/layer/record/selection.h"

// The arguments of clEnqueueNDRangeKernel, or of clEnqueueTask.
typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    Events waits;
    cl_event *event;
    bool is_task;
} CapturedLaunch;

// All that is known of a launch before it is enqueued.
typedef struct {
    Slot slot;
    ReachedMemory reach;
    json_t *manifest; // without "program"
    json_t *program;  // as describe_program gives it
} CapturePlan;

void free_plan(CapturePlan *plan);
cl_int enqueue_plainly(const CapturedLaunch *launch);
// Takes over the plan, whose slot is claimed.
cl_int enqueue_capturing(const CapturedLaunch *launch, CapturePlan *plan);

// Makes the event that the application gets for a captured launch answer as the launch's own.
void watch_events(cl_icd_dispatch *table);
