// Replaces what portable IR leaves to the runtime: printf, enqueue_kernel and the queries of blocks, sampler
// initialisers, and the storage of program-scope variables.
#pragma once

#include "compiler/portable/portable.h"

// An executable's variables that live in its data object have names that start with this.
#define DATA_PREFIX "__weft_data_"

// Afterwards no function has its address taken. The module is wholly loaded.
void lower_runtime_calls(LLVMModuleRef module);

// Whether lower_runtime_calls replaces the calls to this declaration.
bool is_runtime_call(const char *symbol);

// Whether a call to this declaration may print or enqueue.
bool calls_host(const char *symbol);

// The kernel that a call to a runtime function names, or NULL.
LLVMValueRef block_kernel_of(LLVMValueRef call);

// Replaces the function's address with NULL, wherever it is not called.
void forget_address(LLVMValueRef function);
