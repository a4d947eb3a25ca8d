// Tests what shapes/speculation.c has taken for granted, with a few scalar operations on the outermost lanes.
//
// Needs: a general version to leave for.
// Guarantees: each speculation is tested before the next access, effect or branch.
#include "compiler/cpu/emit/emit.h"

#include <assert.h>

typedef struct {
    Value low, high;
} Ends;

static Ends ends_of(Emitter *e, Value value) {
    Spread spread = spread_of(e->plan, value);
    assert(shape_of(e->plan, value).layout->class_count == 1 && e->bail);
    Value first = lane_value(e, value, 0);
    Type type = LLVMTypeOf(value);
    return (Ends){spread.low ? LLVMBuildAdd(e->builder, first, constant_int(type, spread.low), "") : first,
                  spread.high ? LLVMBuildAdd(e->builder, first, constant_int(type, spread.high), "") : first};
}

static void require(Emitter *e, Value condition) {
    e->unchecked = e->unchecked ? LLVMBuildAnd(e->builder, e->unchecked, condition, "") : condition;
}

static void require_relation(Emitter *e, LLVMIntPredicate predicate, Value a, Value b) {
    require(e, LLVMBuildICmp(e->builder, predicate, a, b, ""));
}

static Ends ordered_ends(Emitter *e, Value value, bool has_sign) {
    Ends ends = ends_of(e, value);
    if (ends.low != ends.high) require_relation(e, has_sign ? LLVMIntSLE : LLVMIntULE, ends.low, ends.high);
    return ends;
}

static void require_agreement(Emitter *e, Value inst, LLVMIntPredicate predicate) {
    LLVMBuilderRef b = e->builder;
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
        Ends x = ends_of(e, operand(inst, 0)), y = ends_of(e, operand(inst, 1));
        Value lowest = LLVMBuildSub(b, x.low, y.high, ""), highest = LLVMBuildSub(b, x.high, y.low, "");
        require_relation(e, LLVMIntUGT, highest, LLVMBuildSub(b, highest, lowest, ""));
        return;
    }
    Ends x = ordered_ends(e, operand(inst, 0), predicate >= LLVMIntSGT);
    Ends y = ordered_ends(e, operand(inst, 1), predicate >= LLVMIntSGT);
    require_relation(e, LLVMIntEQ, LLVMBuildICmp(b, predicate, x.low, y.high, ""),
                     LLVMBuildICmp(b, predicate, x.high, y.low, ""));
}

static void require_passing(Emitter *e, Value inst, unsigned side) {
    if (LLVMIsASelectInst(inst)) {
        Value condition = lane_value(e, operand(inst, 0), 0);
        require(e, side == 1 ? condition : LLVMBuildNot(e->builder, condition, ""));
        return;
    }
    LLVMIntPredicate predicate = extremum_predicate(inst);
    Ends ends = ordered_ends(e, operand(inst, side), predicate >= LLVMIntSGT);
    bool minimum = predicate == LLVMIntSLE || predicate == LLVMIntULE;
    Ends other = ordered_ends(e, operand(inst, !side), predicate >= LLVMIntSGT);
    require_relation(e, predicate, minimum ? ends.high : ends.low, minimum ? other.low : other.high);
}

static void require_one_quotient(Emitter *e, Value inst) {
    LLVMBuilderRef b = e->builder;
    bool has_sign = opcode_of(inst) == LLVMSDiv || opcode_of(inst) == LLVMSRem;
    Ends ends = ordered_ends(e, operand(inst, 0), has_sign);
    Value divisor = lane_value(e, operand(inst, 1), 0);
    if (has_sign)
        require_relation(e, LLVMIntSGE, LLVMBuildOr(b, ends.low, divisor, ""), LLVMConstNull(LLVMTypeOf(inst)));
    Value rest = build_division(e, has_sign ? LLVMSRem : LLVMURem, ends.low, divisor, NULL);
    require_relation(e, LLVMIntULT, LLVMBuildAdd(b, rest, LLVMBuildSub(b, ends.high, ends.low, ""), ""), divisor);
}

// The lanes differ only in bits at or below the highest in which their ends differ.
static void require_low_bits(Emitter *e, Value inst, unsigned side, bool set) {
    LLVMBuilderRef b = e->builder;
    Ends ends = ordered_ends(e, operand(inst, side), false);
    Value bits = lane_value(e, operand(inst, !side), 0);
    Value clear = set ? LLVMBuildNot(b, bits, "") : bits;
    Value lowest_set = LLVMBuildAnd(b, clear, LLVMBuildNeg(b, clear, ""), "");
    require_relation(e, LLVMIntULE, LLVMBuildXor(b, ends.low, ends.high, ""),
                     LLVMBuildSub(b, lowest_set, constant_int(LLVMTypeOf(inst), 1), ""));
}

static void require_above_zero(Emitter *e, Value inst) {
    bool has_sign = is_intrinsic(callee_name(inst), "llvm.abs");
    Value floor = has_sign ? LLVMConstNull(LLVMTypeOf(inst)) : lane_value(e, operand(inst, 1), 0);
    require_relation(e, has_sign ? LLVMIntSGE : LLVMIntUGE, ordered_ends(e, operand(inst, 0), has_sign).low, floor);
}

void note_speculation(Emitter *e, Value inst) {
    const Facts *facts = facts_of(e->plan, inst);
    switch (facts->speculation) {
    case SPECULATE_NOTHING: break;
    case SPECULATE_AGREES: require_agreement(e, inst, LLVMGetICmpPredicate(inst)); break;
    case SPECULATE_PASSES: require_passing(e, inst, facts->side); break;
    case SPECULATE_ABOVE: require_above_zero(e, inst); break;
    case SPECULATE_NO_WRAP: require_one_quotient(e, inst); break;
    default: require_low_bits(e, inst, facts->side, facts->speculation == SPECULATE_LOW_SET);
    }
}

void check_speculation(Emitter *e) {
    if (!e->unchecked) return;
    LLVMBasicBlockRef won = new_block(e->ir, "won");
    expect_branch(e->ir, LLVMBuildCondBr(e->builder, e->unchecked, won, e->bail), true);
    LLVMPositionBuilderAtEnd(e->builder, won);
    e->unchecked = NULL;
}
