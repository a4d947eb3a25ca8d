// Functions. All are declared before any body is read, since a call may come before its callee.
#include "compiler/spirv/reader.h"

#include <string.h>

enum { MAX_BY_VALUE_BYTES = 1 << 30 };

LLVMAttributeRef spv_attribute(Reader *r, const char *name, uint64_t value) {
    return LLVMCreateEnumAttribute(r->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), value);
}

LLVMValueRef spv_add_function(Reader *r, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMAddFunction(r->module, name, type);
    LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, spv_attribute(r, "convergent", 0));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, spv_attribute(r, "nounwind", 0));
    return function;
}

void spv_mark_by_value(Reader *r, LLVMValueRef function, unsigned index, const SpvType *type, uint32_t alignment) {
    REQUIRE(r, LLVMABISizeOfType(r->layout, spv_sized(r, type)->llvm) <= MAX_BY_VALUE_BYTES,
            "an argument that is passed by value is too large");
    unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAddAttributeAtIndex(function, index + 1, LLVMCreateTypeAttribute(r->context, kind, type->llvm));
    LLVMAddAttributeAtIndex(function, index + 1, spv_attribute(r, "align", spv_aligned(r, type, alignment)));
}

LLVMValueRef spv_call_function(Reader *r, LLVMValueRef function, LLVMValueRef *arguments, unsigned count) {
    LLVMValueRef call = LLVMBuildCall2(r->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
    return call;
}

LLVMValueRef spv_private_variable(Reader *r, LLVMTypeRef type) {
    LLVMPositionBuilderBefore(r->prologue, r->function->prologue_end);
    return LLVMBuildAlloca(r->prologue, type, "");
}

static void declare_parameter(Reader *r, Function *function, unsigned index) {
    spv_read_results(r);
    REQUIRE(r, index < function->type->length && !function->blocks.count, "the function has no such parameter");
    spv_define_value(r, LLVMGetParam(function->llvm, index));
    function->params[index] = r->result;
    const Decorations *decorations = &r->result->decorations;
    if (r->type->op != SpvOpTypePointer) return;
    if (decorations->flags & DECORATED_BY_VALUE)
        spv_mark_by_value(r, function->llvm, index, spv_pointee(r, r->type), decorations->alignment);
    if (decorations->flags & DECORATED_RESTRICT)
        LLVMAddAttributeAtIndex(function->llvm, index + 1, spv_attribute(r, "noalias", 0));
}

static Function *begin_function(Reader *r) {
    Function *function = r->function = NEW(&r->arena, Function, 1);
    spv_read_results(r);
    spv_define(r, ID_FUNCTION);
    spv_word(r); // hints on inlining and side effects
    function->type = spv_type(r);
    REQUIRE(r, function->type->op == SpvOpTypeFunction && function->type->element->llvm == r->type->llvm,
            "the function's type is wrong");
    function->llvm = spv_add_function(r, "", function->type->llvm);
    function->start = r->start;
    function->id = r->result;
    function->params = NEW(&r->arena, Id *, function->type->length);
    PUSH(&r->arena, r->functions, function);
    return function;
}

// Returns the offset that follows the function.
static size_t declare_function(Reader *r) {
    Function *function = begin_function(r);
    unsigned params = 0;
    while (r->opcode != SpvOpFunctionEnd) {
        spv_seek(r, r->end);
        REQUIRE(r, r->opcode != SpvOpFunction, "the function before this one has no end");
        if (r->opcode == SpvOpFunctionParameter) declare_parameter(r, function, params++);
        if (r->opcode == SpvOpLabel) spv_add_block(r, function);
        if (r->opcode == SpvOpLine && !function->first_line) function->first_line = r->start;
    }
    size_t end = r->end;
    spv_seek(r, function->start);
    REQUIRE(r, params == function->type->length, "a parameter is missing");
    r->function = NULL;
    return end;
}

// Producers export a kernel's function under the kernel's own name, which the kernel needs.
static void withdraw_exports_of_kernels(Reader *r) {
    Map names = {0};
    for (uint32_t i = 0; i < r->entry_points.count; i++) {
        spv_seek(r, r->entry_points.items[i]);
        spv_word(r);
        Id *entry = spv_id(r);
        const char *name = spv_string(r);
        if (!entry->name) entry->name = name;
        map_put(&r->arena, &names, spv_text_key(r, name), name);
    }
    for (uint32_t i = 0; i < r->functions.count; i++) {
        Id *id = r->functions.items[i]->id;
        const char *name = id->decorations.link_name;
        if (name && map_get(&names, spv_text_key(r, name))) id->decorations.link_name = NULL;
    }
}

void spv_read_functions(Reader *r) {
    for (size_t at = r->start; at < r->word_count;) {
        spv_seek(r, at);
        at = r->end;
        if (r->opcode == SpvOpFunction)
            at = declare_function(r);
        else
            spv_read_instruction(r);
    }
    withdraw_exports_of_kernels(r);
    for (uint32_t i = 0; i < r->functions.count; i++) {
        const Function *function = r->functions.items[i];
        spv_seek(r, function->start);
        spv_link_symbol(r, function->id, function->llvm, function->blocks.count);
    }
    for (uint32_t i = 0; i < r->functions.count; i++) {
        r->function = r->functions.items[i];
        if (r->function->blocks.count) spv_read_body(r);
    }
    r->function = NULL;
}
