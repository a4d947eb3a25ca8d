// How a profiler inside the application's process watches Weft's kernels.
#pragma once

#include "abi/wire.h"

typedef struct {
    // `elf` is the object's file, whose section headers hold the addresses at which they were loaded.
    void (*code_loaded)(Span elf);
    // A thread calls these around each stretch of a launch that it runs.
    void (*enter)(const void *program, const char *kernel);
    void (*leave)(void);
} Profiler;

// clGetExtensionFunctionAddressForPlatform gives this. The profiler must last as long as the process.
typedef void SetProfiler(const Profiler *profiler);
#define SET_PROFILER_NAME "clSetProfilerWEFT"
