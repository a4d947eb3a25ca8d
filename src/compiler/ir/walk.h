// Loops over LLVM IR, and the few names that every part of the compiler shares.
#pragma once

#include "util/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

typedef LIST(LLVMValueRef) ValueList;

enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC };

// The body of each of these loops may erase the current item, and does not visit what it inserts right after it.
#define EACH(Item, item, first, next)                                                                                  \
    for (Item item = (first), after_##item = item ? next(item) : NULL; item;                                           \
         item = after_##item, after_##item = item ? next(item) : NULL)
#define EACH_FUNCTION(function, module) EACH(LLVMValueRef, function, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define EACH_GLOBAL(global, module) EACH(LLVMValueRef, global, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define EACH_BLOCK(block, function)                                                                                    \
    EACH(LLVMBasicBlockRef, block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_IN_BLOCK(inst, block) EACH(LLVMValueRef, inst, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define EACH_INSTRUCTION(inst, function) EACH(LLVMValueRef, inst, first_instruction(function), next_instruction)
#define EACH_USE(use, value) EACH(LLVMUseRef, use, LLVMGetFirstUse(value), LLVMGetNextUse)
#define EACH_PHI(phi, block)                                                                                           \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))

LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef inst);
LLVMValueRef previous_instruction(LLVMValueRef inst);

const char *name_of(LLVMValueRef value);
