#include "compiler/frontend/assembly.h"

#include "compiler/ir/ir.h"
#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// An output is a part of the call's result, or else is stored through an operand.
typedef struct {
    Value address, value; // both may be NULL
} Output;

static bool is_blank(const char *text, size_t length) {
    while (length && isspace((unsigned char)text[length - 1])) length--;
    return !length;
}

// Clang widens the narrower of an input and the output that it is tied to.
static Value as_type(const Ir *ir, Value value, Type type) {
    if (!value) return LLVMConstNull(type);
    if (LLVMTypeOf(value) == type) return value;
    Value room = build_variable(ir, size_of(ir, type) > size_of(ir, LLVMTypeOf(value)) ? type : LLVMTypeOf(value));
    LLVMBuildStore(ir->builder, value, room);
    return LLVMBuildLoad2(ir->builder, type, room, "");
}

// The constraints are the outputs, the inputs and the clobbers, as in "=r,=*m,0,*m,~{memory}". An input that is a
// number is tied to that output, and so passes through.
static unsigned read_outputs(Value call, char *constraints, Output *outputs) {
    unsigned count = 0, next = 0;
    for (const char *constraint; (constraint = next_field(&constraints, ',')) && *constraint && *constraint != '~';) {
        bool is_output = *constraint == '=';
        Value given = !is_output || constraint[1] == '*' ? operand(call, next++) : NULL;
        if (is_output) outputs[count++].address = given;
        if (isdigit((unsigned char)*constraint)) outputs[strtoul(constraint, NULL, 10)].value = given;
    }
    return count;
}

static void replace_statement(const Ir *ir, Value call) {
    size_t length;
    const char *text = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &length);
    char *constraints = arena_printf(ir->arena, "%.*s", (int)length, text);
    Output *outputs = NEW(ir->arena, Output, length + 1);
    Type type = LLVMTypeOf(call);
    Value result = type == ir->none ? NULL : LLVMConstNull(type);
    build_before(ir, call);
    if (strstr(constraints, "~{memory}")) LLVMBuildFence(ir->builder, LLVMAtomicOrderingAcquireRelease, true, "");
    for (unsigned i = 0, field = 0, count = read_outputs(call, constraints, outputs); i < count; i++) {
        Output output = outputs[i];
        if (output.address) {
            if (output.value) LLVMSetAlignment(LLVMBuildStore(ir->builder, output.value, output.address), 1);
        } else if (is_kind(type, LLVMStructTypeKind)) {
            Value value = as_type(ir, output.value, LLVMStructGetTypeAtIndex(type, field));
            result = LLVMBuildInsertValue(ir->builder, result, value, field++, "");
        } else {
            result = as_type(ir, output.value, type);
        }
    }
    if (result) LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}

static bool is_empty_statement(Value inst) {
    size_t length;
    if (opcode_of(inst) != LLVMCall || !LLVMIsAInlineAsm(LLVMGetCalledValue(inst))) return false;
    const char *text = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(inst), &length);
    return is_blank(text, length);
}

bool remove_empty_assembly(Job *job, LLVMModuleRef module) {
    size_t length;
    const char *text = LLVMGetModuleInlineAsm(module, &length);
    if (!is_blank(text, length))
        return JOB_FAIL(job, "the program has assembly outside a function, which cannot run on this device");
    LLVMSetModuleInlineAsm2(module, "", 0);
    Ir ir;
    ir_open(&ir, &job->arena, module);
    EACH_FUNCTION(function, module) {
        EACH_INSTRUCTION(inst, function)
            if (is_empty_statement(inst)) replace_statement(&ir, inst);
    }
    ir_close(&ir);
    return true;
}
