// What the two halves of the widener share: control.c turns branches into masks, and operations.c widens the rest.
#pragma once

#include "builtins/widen/widen.h"
#include "util/map.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

typedef struct {
    Arena arena;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMValueRef function; // the one being built
    BuiltinLoader *load;
    unsigned width;
    Map values;        // from the scalar function's to the wide one's
    LLVMValueRef mask; // the elements that are in the current block
    bool failed;
} Widening;

// Void and pointers stay as they are.
LLVMTypeRef wide_type(const Widening *w, LLVMTypeRef scalar);
// NULL for a constant pointer.
LLVMValueRef wide_value(const Widening *w, LLVMValueRef scalar);
// Any instruction but a phi or a terminator. False if it has no vector form.
bool widen_operation(Widening *w, LLVMValueRef inst);

bool has_every_element(LLVMValueRef mask);
LLVMBasicBlockRef append_block(const Widening *w);
void copy_function_attributes(Widening *w, LLVMValueRef from, LLVMValueRef to);
LLVMValueRef call_intrinsic(const Widening *w, const char *name, LLVMValueRef *args, unsigned count);
