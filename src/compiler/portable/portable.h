// Small questions about portable IR.
#pragma once

#include "compiler/ir/walk.h"

#define PORTABLE_TRIPLE "spir64-unknown-unknown"
#define PORTABLE_LAYOUT "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"

bool name_starts_with(LLVMValueRef value, const char *prefix);
void rename_value(LLVMValueRef value, const char *name);

bool is_kernel(LLVMValueRef function); // and defined here
unsigned space_of(LLVMValueRef pointer);

// The value under any constant casts.
LLVMValueRef without_casts(LLVMValueRef value);

ValueList calls_to(Arena *arena, LLVMValueRef function);

// Of the function and of every call to it.
void set_convention(LLVMValueRef function, LLVMCallConv convention);

// Makes a definition that this module alone can see, or an external one that no other may replace.
void set_visible(LLVMValueRef global, bool visible);

ValueList node_operands(Arena *arena, LLVMValueRef node);

// The operands of a function's metadata of this kind; none if it has no such metadata.
ValueList function_metadata(Arena *arena, LLVMValueRef function, const char *kind);

// Empty if the operand is no string.
const char *metadata_string(Arena *arena, LLVMValueRef operand);
