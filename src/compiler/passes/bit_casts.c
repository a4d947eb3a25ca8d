// Splits casts between vectors and scalars into shifts of elements. LLVM's scalariser leaves them, and makes more.
//
// Needs: FORM_INLINED and FORM_DEFINED.
// Guarantees: no bit cast has a vector on either side. An undefined element spoils no other.
#include "compiler/analysis/form.h"
#include "compiler/ir/unit.h"

static Value unpack(const Ir *ir, Value scalar, Type type) {
    LLVMBuilderRef b = ir->builder;
    Type element = LLVMGetElementType(type), narrow = integer_for(ir, element), wide = integer_for(ir, type);
    Value bits = LLVMBuildBitCast(b, scalar, wide, ""), vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        Value piece = LLVMBuildLShr(b, bits, constant_int(wide, i * LLVMGetIntTypeWidth(narrow)), "");
        piece = LLVMBuildBitCast(b, LLVMBuildTruncOrBitCast(b, piece, narrow, ""), element, "");
        vector = LLVMBuildInsertElement(b, vector, piece, constant_int(ir->i32, i), "");
    }
    return vector;
}

static Value pack(const Ir *ir, Value vector, Type type) {
    LLVMBuilderRef b = ir->builder;
    Type narrow = integer_for(ir, LLVMGetElementType(LLVMTypeOf(vector))), wide = integer_for(ir, type);
    Value bits = LLVMConstNull(wide);
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        // An undefined element, such as the fourth of a three-vector, must not spoil the others.
        Value piece = LLVMBuildFreeze(b, LLVMBuildExtractElement(b, vector, constant_int(ir->i32, i), ""), "");
        piece = LLVMBuildZExtOrBitCast(b, LLVMBuildBitCast(b, piece, narrow, ""), wide, "");
        bits =
            LLVMBuildOr(b, bits, LLVMBuildShl(b, piece, constant_int(wide, i * LLVMGetIntTypeWidth(narrow)), ""), "");
    }
    return LLVMBuildBitCast(b, bits, type, "");
}

bool expand_bit_casts(Unit *unit) {
    assert_form(unit, unit->item, FORM_INLINED | FORM_DEFINED);
    EACH_INSTRUCTION(inst, unit->item) {
        if (!LLVMIsABitCastInst(inst)) continue;
        Value value = operand(inst, 0);
        if (!is_vector(LLVMTypeOf(value)) && !is_vector(LLVMTypeOf(inst))) continue;
        build_before(&unit->ir, inst);
        Type type = LLVMTypeOf(inst);
        if (is_vector(LLVMTypeOf(value)))
            value = pack(&unit->ir, value, is_vector(type) ? integer_for(&unit->ir, type) : type);
        replace(inst, is_vector(type) ? unpack(&unit->ir, value, type) : value);
        unit->changed = true;
    }
    return true;
}
