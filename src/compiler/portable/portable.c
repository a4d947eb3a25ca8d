#include "compiler/portable/portable.h"

#include "compiler/ir/ir.h"

#include <llvm-c/Comdat.h>
#include <string.h>

bool name_starts_with(LLVMValueRef value, const char *prefix) { return has_prefix(name_of(value), prefix); }

void rename_value(LLVMValueRef value, const char *name) { LLVMSetValueName2(value, name, strlen(name)); }

bool is_kernel(LLVMValueRef function) {
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv && !LLVMIsDeclaration(function);
}

unsigned space_of(LLVMValueRef pointer) { return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)); }

LLVMValueRef without_casts(LLVMValueRef value) {
    while (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast)
        value = LLVMGetOperand(value, 0);
    return value;
}

static bool is_callee(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsACallInst(user) && LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use;
}

ValueList calls_to(Arena *arena, LLVMValueRef function) {
    ValueList calls = {0};
    EACH_USE(use, function)
        if (is_callee(use)) PUSH(arena, calls, LLVMGetUser(use));
    return calls;
}

void set_convention(LLVMValueRef function, LLVMCallConv convention) {
    LLVMSetFunctionCallConv(function, convention);
    EACH_USE(use, function)
        if (is_callee(use)) LLVMSetInstructionCallConv(LLVMGetUser(use), convention);
}

void set_visible(LLVMValueRef global, bool visible) {
    LLVMSetComdat(global, NULL);
    LLVMSetLinkage(global, visible ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMSetVisibility(global, LLVMDefaultVisibility);
}

ValueList node_operands(Arena *arena, LLVMValueRef node) {
    if (!node || !LLVMIsAMDNode(node)) return (ValueList){0};
    uint32_t count = LLVMGetMDNodeNumOperands(node);
    ValueList operands = {NEW(arena, LLVMValueRef, count), count, count};
    LLVMGetMDNodeOperands(node, operands.items);
    return operands;
}

ValueList function_metadata(Arena *arena, LLVMValueRef function, const char *kind) {
    LLVMContextRef context = LLVMGetValueContext(function);
    unsigned id = LLVMGetMDKindIDInContext(context, kind, strlen(kind));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    LLVMValueRef node = NULL;
    for (size_t i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == id)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node_operands(arena, node);
}

const char *metadata_string(Arena *arena, LLVMValueRef operand) {
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return length ? arena_printf(arena, "%.*s", (int)length, text) : "";
}
