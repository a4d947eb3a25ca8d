// What the compiler is asked for one variant of one kernel, and what it answers.
#pragma once

#include "abi/kernel_info.h"
#include "abi/launch.h"
#include "abi/message.h"
#include "abi/variant.h"
#include "util/bytes.h"

typedef struct {
    const KernelInfo *kernel;
    Variant variant;
    OutputKind output;
    const char *dump_after; // if set, the output is the IR after the pass of this name
    const char *passes;     // if set, the names of the only passes to run, between commas, on an item function
} CodeRequest;

typedef struct {
    CodeInfo info;
    Bytes output;  // an object is position-independent ELF that defines KERNEL_ENTRY_SYMBOL
    Bytes remarks; // what cost speed, a line each: "LINE\tKIND\tTEXT", where LINE is 0 without debug information
} Code;
