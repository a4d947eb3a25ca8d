// Splits vector types into their elements, so that the vectoriser can widen each across work-items, and removes hints
// that mean nothing to it.
//
// Needs: FORM_INLINED and FORM_DEFINED.
// Guarantees: no hint is left. A vector that LLVM cannot split stays, and is handled lane by lane.
#include "compiler/analysis/form.h"
#include "compiler/passes/passes.h"

static bool is_hint(const char *callee) {
    static const char *const hints[] = {"llvm.assume",
                                        "llvm.lifetime",
                                        "llvm.invariant",
                                        "llvm.prefetch",
                                        "llvm.dbg",
                                        "llvm.donothing",
                                        "llvm.experimental.noalias.scope.decl",
                                        "llvm.trap"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (is_intrinsic(callee, hints[i])) return true;
    return false;
}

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

// The stock pass leaves casts between a vector and a scalar, and makes more of them.
static bool expand_bit_casts(Unit *unit) {
    bool found = false;
    EACH_INSTRUCTION(inst, unit->item) {
        if (!LLVMIsABitCastInst(inst)) continue;
        Value value = operand(inst, 0);
        if (!is_vector(LLVMTypeOf(value)) && !is_vector(LLVMTypeOf(inst))) continue;
        build_before(&unit->ir, inst);
        Type type = LLVMTypeOf(inst);
        if (is_vector(LLVMTypeOf(value)))
            value = pack(&unit->ir, value, is_vector(type) ? integer_for(&unit->ir, type) : type);
        replace(inst, is_vector(type) ? unpack(&unit->ir, value, type) : value);
        found = true;
    }
    return found;
}

// A large kernel whose own vectors fill the registers would grow many times over, to compile for seconds and spill.
static void keep_full_vectors(Unit *unit, unsigned elements) {
    enum { MAX_SPLIT_ELEMENTS = 3000 };
    if (unit->key->lanes || unit->has_barriers || unit->has_sub_groups || unit->code->info.waits) return;
    if (elements <= MAX_SPLIT_ELEMENTS || unit->vector_bytes < cpu_vector_bytes(unit->key->level)) return;
    unit->keeps_vectors = true;
    unit->one_lane |= unit->key->tier < 2;
}

// Returns whether there are any vectors.
static bool weigh_vectors(Unit *unit) {
    unsigned votes[MAX_ARGUMENT_ALIGNMENT + 1] = {0}, scalars = 0, commonest = 0;
    bool found = false;
    EACH_INSTRUCTION(inst, unit->item) {
        Type type = LLVMIsAStoreInst(inst) ? accessed_type(inst) : LLVMTypeOf(inst);
        found |= is_vector(type) || (LLVMGetNumOperands(inst) && is_vector(LLVMTypeOf(operand(inst, 0))));
        if (address_operand(inst) < 0 && !LLVMIsABinaryOperator(inst) && !LLVMIsACallInst(inst)) continue;
        unsigned size = is_vector(type) ? (unsigned)size_of(&unit->ir, type) : 0;
        scalars += is_element(type);
        if (size >= COUNT_OF(votes) || !size) continue;
        votes[size] += LLVMGetVectorSize(type);
        if (votes[size] > votes[commonest]) commonest = size;
    }
    unit->vector_bytes = votes[commonest] > 2 * scalars ? commonest : 0;
    keep_full_vectors(unit, votes[commonest]);
    return found;
}

bool scalarise(Unit *unit) {
    assert_form(unit, unit->item, FORM_INLINED | FORM_DEFINED);
    EACH_INSTRUCTION(inst, unit->item)
        if (is_hint(callee_name(inst))) replace(inst, LLVMGetPoison(LLVMTypeOf(inst)));
    if (!expand_memory_intrinsics(unit)) return false;
    if (!weigh_vectors(unit) || unit->keeps_vectors) return true;
    if (!run_stock_passes(unit, unit->item, "scalarizer<load-store>")) return false;
    if (expand_bit_casts(unit) && !run_stock_passes(unit, unit->item, "scalarizer<load-store>")) return false;
    pin_chosen_loads(unit);
    return run_stock_passes(unit, unit->item, "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce");
}
