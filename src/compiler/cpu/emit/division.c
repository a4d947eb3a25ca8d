// Integer division that never traps, since OpenCL gives x / 0 a value and idle lanes hold anything.
// Vectors go through floating point, as no target divides vectors of integers.
//
// Needs: no active lane divides by 0 or overflows: see passes/undefined.c.
// Guarantees: exact quotients, as floats hold 16-bit operands, and doubles those of up to EXACT_BITS, with bits to
// spare.
#include "compiler/cpu/emit/emit.h"

// A reciprocal this much too large keeps exact quotients from rounding down, and no other from reaching an integer.
#define RECIPROCAL_EXCESS 0x1p-48
enum { EXACT_BITS = 47, MIN_OWN_ELEMENTS = 4 };

static bool is_signed(LLVMOpcode opcode) { return opcode == LLVMSDiv || opcode == LLVMSRem; }

static Value divide_exactly(const Ir *ir, LLVMOpcode opcode, Value dividend, Value divisor) {
    return build_total_division(ir, opcode, dividend,
                                LLVMIsAConstant(divisor) ? divisor : LLVMBuildFreeze(ir->builder, divisor, ""));
}

static Value to_real(const Ir *ir, Value value, Type real, bool has_sign) {
    return LLVMBuildCast(ir->builder, has_sign ? LLVMSIToFP : LLVMUIToFP, value, shaped_like(LLVMTypeOf(value), real),
                         "");
}

static Value divide_as_reals(const Ir *ir, LLVMOpcode opcode, Value dividend, Value divisor, Value scalar_divisor) {
    LLVMBuilderRef b = ir->builder;
    Type type = LLVMTypeOf(dividend), real = LLVMGetIntTypeWidth(element_type(type)) <= 16 ? ir->f32 : ir->f64;
    bool has_sign = is_signed(opcode);
    Value quotient = to_real(ir, dividend, real, has_sign);
    if (scalar_divisor && real == ir->f64) {
        Value reciprocal = LLVMBuildFDiv(b, constant_real(real, 1 + RECIPROCAL_EXCESS),
                                         to_real(ir, scalar_divisor, real, has_sign), "");
        quotient = LLVMBuildFMul(b, quotient, splat(ir, reciprocal, LLVMGetVectorSize(type)), "");
    } else {
        quotient = LLVMBuildFDiv(b, quotient, to_real(ir, divisor, real, has_sign), "");
    }
    quotient = LLVMBuildFreeze(b, LLVMBuildCast(b, has_sign ? LLVMFPToSI : LLVMFPToUI, quotient, type, ""), "");
    if (opcode == LLVMSDiv || opcode == LLVMUDiv) return quotient;
    return LLVMBuildSub(b, dividend, LLVMBuildMul(b, quotient, divisor, ""), "");
}

// Wide operands are mostly small: ids and sizes.
static Value divide_wide(const Ir *ir, LLVMOpcode opcode, Value dividend, Value divisor, Value scalar_divisor) {
    LLVMBuilderRef b = ir->builder;
    Type type = LLVMTypeOf(dividend);
    Value large = LLVMBuildICmp(b, LLVMIntUGE, LLVMBuildOr(b, dividend, divisor, ""),
                                constant_int(type, INT64_C(1) << EXACT_BITS), "");
    LLVMBasicBlockRef paths[] = {new_block(ir, "wide"), new_block(ir, "small")}, after = new_block(ir, "divided");
    LLVMBuildCondBr(b, LLVMBuildIsNotNull(b, mask_bits(ir, large), ""), paths[0], paths[1]);
    Value results[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(b, paths[i]);
        results[i] = i ? divide_as_reals(ir, opcode, dividend, divisor, scalar_divisor)
                       : divide_exactly(ir, opcode, dividend, divisor);
        LLVMBuildBr(b, after);
    }
    LLVMPositionBuilderAtEnd(b, after);
    Value result = LLVMBuildPhi(b, type, "");
    LLVMAddIncoming(result, results, paths, 2);
    return result;
}

Value build_division(Emitter *e, LLVMOpcode opcode, Value dividend, Value divisor, Value scalar_divisor) {
    Type type = LLVMTypeOf(dividend);
    unsigned bits = LLVMGetIntTypeWidth(element_type(type));
    bool widened = is_vector(type) && LLVMGetVectorSize(type) >= (e->gang->size > 1 ? 1 : MIN_OWN_ELEMENTS),
         by_constant = LLVMIsAConstant(divisor);
    if (widened && bits <= 32 && !by_constant) return divide_as_reals(e->ir, opcode, dividend, divisor, scalar_divisor);
    if (widened && bits == 64 && target_has(e->unit, FEATURE_WIDE_CONVERSIONS))
        return divide_wide(e->ir, opcode, dividend, divisor, scalar_divisor);
    return divide_exactly(e->ir, opcode, dividend, divisor);
}
