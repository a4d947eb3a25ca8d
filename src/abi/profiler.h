// How a profiler inside the application's process watches Weft's kernels.
#pragma once

#include "abi/wire.h"

// Code built with COUNT_LANES adds to these in its scratch memory.
typedef struct {
    uint64_t offered, idle;
} LaneCounter;

// What comes before this one is the seed from which the code draws the gangs that count.
enum { FIRST_LANE_COUNTER = 1 };

// This section of such code has rows of text: "COUNTER WEIGHT LINE FILE". The weight is an estimate of how many
// instructions of that line run each time the counter counts.
#define LANE_TABLE_SECTION ".weft_lanes"

typedef struct {
    // `elf` is the object's file, whose section headers hold the addresses at which they were loaded.
    void (*code_loaded)(Span elf);
    // A thread calls these around each stretch of a launch that it runs. `enter` zeroes and seeds the counters.
    void (*enter)(const void *program, const char *kernel, LaneCounter *counters, uint32_t count);
    void (*leave)(const void *entry_point);
} Profiler;

// clGetExtensionFunctionAddressForPlatform gives this. The profiler must last as long as the process.
typedef void SetProfiler(const Profiler *profiler);
#define SET_PROFILER_NAME "clSetProfilerWEFT"
