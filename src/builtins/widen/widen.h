// Makes the vector form of a scalar built-in from its IR, so that each function is written once for all widths.
#pragma once

#include <llvm-c/Types.h>

// The definition of the built-in that the library declares as `symbol`, or NULL.
typedef LLVMValueRef BuiltinLoader(LLVMModuleRef library, const char *symbol);

// A function in the same module that does the work of `scalar` on each element, and gives the same bits. Its
// parameters and its result are vectors, and its pointers point to vectors. Arithmetic primitives get overloads on
// vectors. NULL if `scalar` does more than compute, or has a loop of several blocks.
LLVMValueRef widen_builtin(LLVMValueRef scalar, unsigned width, BuiltinLoader *load);

// A vector with `scalar` in each element; a constant if that is one.
LLVMValueRef repeat_scalar(LLVMBuilderRef builder, LLVMValueRef scalar, unsigned width);
