// The state of one request.
#pragma once

#include "abi/message.h"
#include "compiler/portable/options.h"

#include <llvm-c/Types.h>

typedef struct {
    const Request *request;
    Options options;
    Arena arena;
    LLVMContextRef context; // it owns every module, so none needs to be disposed of
    Bytes log;
    LIST(Dependency) dependencies;
    bool uncacheable;
} Job;

// Adds an error to the log, and is false.
#define JOB_FAIL(job, format, ...) (bytes_printf(&(job)->log, "error: " format "\n", ##__VA_ARGS__), false)
