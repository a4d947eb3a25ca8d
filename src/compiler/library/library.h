// Links the built-in library into a program.
#pragma once

#include "util/bytes.h"

#include <llvm-c/Types.h>
#include <stdbool.h>

// Defines every built-in that the module calls, with internal linkage and the C calling convention. Declarations of
// LLVM intrinsics and of __weft_ functions remain; any other that is used and is no built-in is an error.
// Pointers enter the library through an addrspacecast to the generic address space.
bool link_builtins(LLVMModuleRef module, Bytes *log);

// Whether link_builtins can define the function that has this symbol.
bool is_builtin(const char *symbol);
