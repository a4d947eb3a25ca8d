// Bets that make the inside of a domain as cheap as if it had no edges: see `Bet`. A gang that loses one starts again
// in the general version, so bets are made only before anything has been written.
//
// Needs: an operand of one class whose lanes are less than MAX_SPREAD apart.
// Guarantees: each bet is tested before the next access, effect or branch.
#include "compiler/analysis/pointers.h"
#include "compiler/vectoriser/emitter.h"

#include <assert.h>

// A period must be this many times the lanes' spread for most gangs to fit in one.
enum { MIN_PERIOD_RATIO = 4, MAX_SPREAD = 1 << 24 };

typedef struct {
    int64_t low, high; // offsets from the first lane
} Spread;

static bool cannot_be_repeated(const Plan *plan, Value inst) {
    if (LLVMIsAStoreInst(inst))
        return plan->unit->has_barriers || param_index(strip_offsets(operand(inst, 1))) != PARAM_PRIVATE;
    if (LLVMIsACallInst(inst) && !LLVMGetIntrinsicID(LLVMGetCalledValue(inst)))
        return LLVMTypeOf(inst) == plan->unit->ir.none || has_prefix(callee_name(inst), "__weft_host") ||
               (!LLVMIsDeclaration(LLVMGetCalledValue(inst)) && !is_pure_call(inst));
    return LLVMIsAMemIntrinsic(inst) || (address_operand(inst) >= 0 && !is_plain_access(inst));
}

// The end of the first loop is too late as well: losing there would waste all its work.
Value last_chance(const Plan *plan) {
    const BlockList *blocks = &plan->cfg->blocks;
    for (unsigned i = 0; i < blocks->count; i++) {
        const Loop *loop = outermost_loop(blocks->items[i]);
        EACH_IN_BLOCK(inst, blocks->items[i]->ref) {
            if (!cannot_be_repeated(plan, inst)) continue;
            if (!loop) return inst;
            for (inst = LLVMGetFirstInstruction(loop->header->ref); LLVMIsAPHINode(inst);)
                inst = LLVMGetNextInstruction(inst);
            return inst;
        }
        if (loop && loop->last == i && !blocks->items[i]->cold)
            return LLVMGetBasicBlockTerminator(blocks->items[i]->ref);
    }
    return NULL;
}

static Spread spread_of(const Plan *plan, Value value) {
    const Layout *layout = shape_of(plan, value).layout;
    Spread spread = {0, 0};
    for (unsigned lane = 0; lane < plan->gang->size; lane++) {
        int64_t offset = sign_extend(offset_from_leader(layout, lane), offset_bits(LLVMTypeOf(value)));
        if (offset < spread.low) spread.low = offset;
        if (offset > spread.high) spread.high = offset;
    }
    return spread;
}

// Whether the value runs along the lanes from a base that changes between gangs.
static bool is_moving(const Plan *plan, Value value) {
    Shape shape = shape_of(plan, value);
    Type type = LLVMTypeOf(value);
    if (!is_integer(type) || offset_bits(type) < 32 || is_constant_shape(shape)) return false;
    if (shape.layout->class_count > 1 || shape.layout->flat) return false;
    Spread spread = spread_of(plan, value);
    return spread.low > -MAX_SPREAD && spread.high < MAX_SPREAD;
}

// Which of two operands is likelier to be the index itself. One that falls is mostly a border's reflection.
static unsigned rising_side(const Plan *plan, Value inst, unsigned first) {
    if (!is_moving(plan, operand(inst, first))) return first + 1;
    if (!is_moving(plan, operand(inst, first + 1))) return first;
    return first + (spread_of(plan, operand(inst, first + 1)).high > spread_of(plan, operand(inst, first)).high);
}

static bool is_long_period(const Plan *plan, Value moving, Value period) {
    int64_t constant;
    Spread spread = spread_of(plan, moving);
    return !is_constant_int(period, &constant) ||
           (uint64_t)constant >= (uint64_t)(MIN_PERIOD_RATIO * (spread.high - spread.low));
}

bool is_low_mask(Value value) {
    int64_t constant;
    if (is_constant_int(value, &constant)) return constant & 1;
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMZExt || opcode == LLVMSExt) return is_low_mask(operand(value, 0));
    return (opcode == LLVMAdd || opcode == LLVMXor) && is_constant_int(operand(value, 1), &constant) && (constant & 1);
}

static bool decides_exit(const Plan *plan, const Loop *loop, Value condition, unsigned depth) {
    EACH_USE(use, condition) {
        Value user = LLVMGetUser(use);
        if (LLVMTypeOf(user) == plan->unit->ir.i1 && depth < 4 && decides_exit(plan, loop, user, depth + 1))
            return true;
        for (unsigned i = 0; LLVMIsABranchInst(user) && i < LLVMGetNumSuccessors(user); i++)
            if (!loop_contains(loop, block_for(plan->cfg, LLVMGetSuccessor(user, i)))) return true;
    }
    return false;
}

static bool stops_at_zero(Value inst) {
    return is_intrinsic(callee_name(inst), "llvm.usub.sat") || is_intrinsic(callee_name(inst), "llvm.abs");
}

static Bet bet_on_binary(const Plan *plan, Value inst, unsigned side) {
    Value moving = operand(inst, side), other = operand(inst, !side);
    LLVMOpcode opcode = opcode_of(inst);
    if (opcode == LLVMICmp && is_moving(plan, other)) return BET_AGREES;
    if (extremum_predicate(inst) && is_moving(plan, other) &&
        spread_of(plan, other).high < spread_of(plan, moving).high)
        return BET_PASSES;
    if (!is_uniform(plan, other)) return BET_NONE;
    switch (opcode) {
    case LLVMICmp: return BET_AGREES;
    case LLVMCall: return extremum_predicate(inst) ? BET_PASSES : side == 0 ? BET_ABOVE : BET_NONE;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem: return side == 0 && is_long_period(plan, moving, other) ? BET_NO_WRAP : BET_NONE;
    case LLVMAnd:
        return !is_long_period(plan, moving, other) ? BET_NONE : is_low_mask(other) ? BET_LOW_SET : BET_LOW_CLEAR;
    case LLVMOr:
    case LLVMXor: return LLVMIsAConstant(other) ? BET_NONE : BET_LOW_CLEAR;
    default: return BET_NONE;
    }
}

static bool gives_one_value(Value inst, Bet bet) {
    LLVMOpcode opcode = opcode_of(inst);
    return bet == BET_AGREES || opcode == LLVMUDiv || opcode == LLVMSDiv || (opcode == LLVMAnd && bet == BET_LOW_CLEAR);
}

void place_bet(Plan *plan, const Block *block, Value inst, Facts *facts) {
    if (facts->shape.layout->class_count == 1) return;
    if (LLVMIsASelectInst(inst)) {
        unsigned side = rising_side(plan, inst, 1);
        if (is_moving(plan, operand(inst, side)) && is_uniform(plan, operand(inst, 0)))
            *facts = (Facts){.shape = shape_of(plan, operand(inst, side)), .bet = BET_PASSES, .side = side};
        return;
    }
    if (!LLVMIsABinaryOperator(inst) && !LLVMIsAICmpInst(inst) && !extremum_predicate(inst) && !stops_at_zero(inst))
        return;
    unsigned side = extremum_predicate(inst) ? rising_side(plan, inst, 0) : !is_moving(plan, operand(inst, 0));
    if (!is_moving(plan, operand(inst, side))) return;
    // A bound that a loop moves, or a test that ends the loop, is bound to cut through the gang at some time.
    const Loop *loop = outermost_loop(block);
    bool reflects = extremum_predicate(inst) && is_moving(plan, operand(inst, !side));
    if (loop && !reflects && !is_outside(plan->cfg, loop, operand(inst, !side))) return;
    if (loop && LLVMIsAICmpInst(inst) && decides_exit(plan, block->loop, inst, 0)) return;
    Bet bet = bet_on_binary(plan, inst, side);
    if (bet == BET_NONE) return;
    Shape moving = shape_of(plan, operand(inst, side));
    Shape shape =
        bet == BET_PASSES ? moving : plain_shape(gives_one_value(inst, bet) ? plan->gang->uniform : moving.layout);
    *facts = (Facts){.shape = shape, .bet = bet, .side = side};
}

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

void note_bet(Emitter *e, Value inst) {
    const Facts *facts = facts_of(e->plan, inst);
    switch (facts->bet) {
    case BET_NONE: break;
    case BET_AGREES: require_agreement(e, inst, LLVMGetICmpPredicate(inst)); break;
    case BET_PASSES: require_passing(e, inst, facts->side); break;
    case BET_ABOVE: require_above_zero(e, inst); break;
    case BET_NO_WRAP: require_one_quotient(e, inst); break;
    default: require_low_bits(e, inst, facts->side, facts->bet == BET_LOW_SET);
    }
}

void check_bets(Emitter *e) {
    if (!e->unchecked) return;
    LLVMBasicBlockRef won = new_block(e->ir, "won");
    expect_branch(e->ir, LLVMBuildCondBr(e->builder, e->unchecked, won, e->bail), true);
    LLVMPositionBuilderAtEnd(e->builder, won);
    e->unchecked = NULL;
}
