// From a linked program to the native code of one variant of one kernel.
#pragma once

#include "compiler/ir/unit.h"

// `module` is portable IR after lower_runtime_calls; it may be lazily loaded. It is left in no useful state,
// and its context frees it and any copies.
bool compile_kernel(LLVMModuleRef module, const CodeRequest *request, Code *code, Bytes *log);
