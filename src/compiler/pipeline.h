// From a linked program to the native code of one variant of one kernel.
#pragma once

#include "abi/kernel_info.h"
#include "abi/launch.h"
#include "abi/message.h"
#include "abi/variant.h"
#include "util/bytes.h"

#include <llvm-c/Types.h>

typedef struct {
    const KernelInfo *kernel;
    Variant variant;
    OutputKind output;
    const char *dump_after; // if set, the output is the IR after the pass of this name
} CodeRequest;

typedef struct {
    CodeInfo info;
    Bytes output;  // an object is position-independent ELF that defines KERNEL_ENTRY_SYMBOL
    Bytes remarks; // what cost speed, a line each: "LINE\tKIND\tTEXT", where LINE is 0 without debug information
} Code;

// `module` is portable IR after lower_runtime_calls; it may be lazily loaded. It is left in no useful state.
bool compile_kernel(LLVMModuleRef module, const CodeRequest *request, Code *code, Bytes *log);
