// Makes every choice that could change a floating-point result, before anything about the launch is known, and then
// removes the freedom to make more. This is why all variants of a kernel give the same bits.
//
// Needs: variables have become values, so that a product is seen to have one use.
// Guarantees: no fast-math flag or attribute is left, and no llvm.fmuladd.
#include "compiler/ir/unit.h"
#include "compiler/targets/target.h"

#include <math.h>
#include <string.h>

static bool is_contractible_product(Value value) {
    return opcode_of(value) == LLVMFMul && allows(value, LLVMFastMathAllowContract) &&
           !LLVMGetNextUse(LLVMGetFirstUse(value));
}

static Value build_multiply_add(const Unit *unit, Value a, Value b, Value c) {
    const Ir *ir = &unit->ir;
    // No target has a fused instruction for half.
    if (!target_has(unit, FEATURE_FMA) || is_kind(element_type(LLVMTypeOf(a)), LLVMHalfTypeKind))
        return LLVMBuildFAdd(ir->builder, LLVMBuildFMul(ir->builder, a, b, ""), c, "");
    return build_intrinsic(ir, "llvm.fma", (Type[]){LLVMTypeOf(a)}, 1, (Value[]){a, b, c}, 3);
}

static void contract_sum(const Unit *unit, Value sum) {
    unsigned side = is_contractible_product(operand(sum, 0)) ? 0 : 1;
    Value product = operand(sum, side), addend = operand(sum, 1 - side);
    if (!is_contractible_product(product)) return;
    build_before(&unit->ir, sum);
    Value factor = operand(product, 0), *negated = side == 0 ? &addend : &factor;
    if (opcode_of(sum) == LLVMFSub) *negated = LLVMBuildFNeg(unit->ir.builder, *negated, "");
    replace(sum, build_multiply_add(unit, factor, operand(product, 1), addend));
}

static void multiply_by_reciprocal(const Unit *unit, Value quotient) {
    LLVMBool inexact;
    if (!LLVMIsAConstantFP(operand(quotient, 1)) || !is_kind(LLVMTypeOf(quotient), LLVMFloatTypeKind)) return;
    float reciprocal = (float)(1 / LLVMConstRealGetDouble(operand(quotient, 1), &inexact));
    if (!isnormal(reciprocal)) return;
    build_before(&unit->ir, quotient);
    replace(quotient,
            LLVMBuildFMul(unit->ir.builder, operand(quotient, 0), constant_real(LLVMTypeOf(quotient), reciprocal), ""));
}

static void settle(const Unit *unit, Value inst) {
    const Ir *ir = &unit->ir;
    LLVMOpcode opcode = opcode_of(inst);
    const char *callee = callee_name(inst);
    if ((opcode == LLVMFAdd || opcode == LLVMFSub) && allows(inst, LLVMFastMathAllowContract)) {
        contract_sum(unit, inst);
    } else if (opcode == LLVMFDiv && allows(inst, LLVMFastMathAllowReciprocal)) {
        multiply_by_reciprocal(unit, inst);
    } else if (is_intrinsic(callee, "llvm.fmuladd")) {
        build_before(ir, inst);
        replace(inst, build_multiply_add(unit, operand(inst, 0), operand(inst, 1), operand(inst, 2)));
    } else if (is_primitive(inst, PRIMITIVE_HAS_FMA)) {
        replace(inst, constant_int(ir->i32, target_has(unit, FEATURE_FMA)));
    } else if (is_primitive(inst, PRIMITIVE_HAS_SCALE)) {
        replace(inst, constant_int(ir->i32, target_has(unit, FEATURE_SCALE)));
    } else if (is_primitive(inst, PRIMITIVE_ESTIMATE_BITS)) {
        replace(inst, constant_int(ir->i32, unit->target->estimate_bits));
    }
}

// Setting flags only adds to them, so the instruction is made again without any.
static void drop_fast_math(const Ir *ir, Value inst) {
    build_before(ir, inst);
    replace(inst, build_like(ir, inst, NULL));
}

static void drop_relaxed_attributes(Value function) {
    static const char *const names[] = {"no-nans-fp-math", "no-infs-fp-math",  "no-signed-zeros-fp-math",
                                        "unsafe-fp-math",  "denormal-fp-math", "denormal-fp-math-f32"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, names[i], (unsigned)strlen(names[i]));
    for (unsigned i = 0; i <= LLVMCountParams(function); i++) remove_attribute(function, i, "nofpclass");
}

bool settle_arithmetic(Unit *unit) {
    EACH_FUNCTION(function, unit->ir.module) {
        if (!has_prefix(name_of(function), "llvm.")) drop_relaxed_attributes(function);
        EACH_INSTRUCTION(inst, function) settle(unit, inst);
        EACH_INSTRUCTION(inst, function) {
            for (unsigned i = 0; LLVMIsACallInst(inst) && i <= LLVMGetNumArgOperands(inst); i++)
                remove_attribute(inst, i, "nofpclass");
            if (allows(inst, LLVMFastMathAll)) drop_fast_math(&unit->ir, inst);
        }
    }
    return true;
}
