// Splits what the vector forms of built-ins hold and LLVM's scalariser does not know: primitives on vectors, and tests
// of any or all elements.
//
// Needs: nothing. Guarantees: no primitive of the target and no bitwise reduction takes a vector.
#include "compiler/ir/unit.h"

static Value element_at(const Ir *ir, Value value, unsigned index) {
    if (!is_vector(LLVMTypeOf(value))) return value;
    return LLVMBuildExtractElement(ir->builder, value, constant_int(ir->i32, index), "");
}

static void split_primitive(const Ir *ir, Value call) {
    Type type = LLVMTypeOf(call);
    const char *name = arena_printf(ir->arena, "%s.element", callee_name(call));
    unsigned count = LLVMGetNumArgOperands(call);
    Value result = LLVMGetPoison(type), *args = NEW(ir->arena, Value, count);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        for (unsigned a = 0; a < count; a++) args[a] = element_at(ir, operand(call, a), i);
        Value element = build_named_call(ir, name, element_type(type), args, count);
        add_attribute(ir, LLVMGetCalledValue(element), LLVMAttributeFunctionIndex, "memory", 0);
        add_attribute(ir, LLVMGetCalledValue(element), LLVMAttributeFunctionIndex, "willreturn", 0);
        result = LLVMBuildInsertElement(ir->builder, result, element, constant_int(ir->i32, i), "");
    }
    replace(call, result);
}

static Value join_elements(const Ir *ir, LLVMOpcode opcode, Value vector) {
    Value result = element_at(ir, vector, 0);
    for (unsigned i = 1; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++)
        result = LLVMBuildBinOp(ir->builder, opcode, result, element_at(ir, vector, i), "");
    return result;
}

// LLVM writes a reduction of truths as a comparison of their bits with none or all.
static void split_test(const Ir *ir, Value test) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    Value bits = operand(test, 0);
    int64_t against;
    if ((predicate != LLVMIntEQ && predicate != LLVMIntNE) || !LLVMIsABitCastInst(bits)) return;
    Type truths = LLVMTypeOf(operand(bits, 0));
    if (!is_vector(truths) || element_type(truths) != ir->i1) return;
    if (!is_constant_int(operand(test, 1), &against) || (against != 0 && against != -1)) return;
    Value joined = join_elements(ir, against ? LLVMAnd : LLVMOr, operand(bits, 0));
    replace(test, (predicate == LLVMIntEQ) == (against != 0) ? joined : LLVMBuildNot(ir->builder, joined, ""));
}

bool split_vector_calls(Unit *unit) {
    const Ir *ir = &unit->ir;
    EACH_INSTRUCTION(inst, unit->item) {
        if (!LLVMIsACallInst(inst) && !LLVMIsAICmpInst(inst)) continue;
        build_before(ir, inst);
        if (LLVMIsAICmpInst(inst))
            split_test(ir, inst);
        else if (is_vector(LLVMTypeOf(inst)) && is_target_operation(inst))
            split_primitive(ir, inst);
        else if (is_intrinsic(callee_name(inst), "llvm.vector.reduce.or"))
            replace(inst, join_elements(ir, LLVMOr, operand(inst, 0)));
        else if (is_intrinsic(callee_name(inst), "llvm.vector.reduce.and"))
            replace(inst, join_elements(ir, LLVMAnd, operand(inst, 0)));
    }
    return true;
}
