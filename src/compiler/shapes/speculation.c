// Speculation that makes the inside of a domain as cheap as if it had no edges: see `Speculation`. A gang for which one
// fails starts again in the general version, so the plan speculates only before anything has been written.
//
// Needs: an operand of one class whose lanes are less than MAX_SPREAD apart.
// Guarantees: the shape that it gives holds if cpu/emit/speculation.c's test passes.
#include "compiler/analysis/pointers.h"
#include "compiler/shapes/plan.h"

// A period must be this many times the lanes' spread for most gangs to fit in one.
enum { MIN_PERIOD_RATIO = 4, MAX_SPREAD = 1 << 24 };

static bool cannot_be_repeated(const Plan *plan, Value inst) {
    if (LLVMIsAStoreInst(inst))
        return plan->unit->has_barriers || param_index(strip_offsets(operand(inst, 1))) != PARAM_PRIVATE;
    if (LLVMIsACallInst(inst) && !LLVMGetIntrinsicID(LLVMGetCalledValue(inst)))
        return LLVMTypeOf(inst) == plan->unit->ir.none || primitive_kind(inst) == KIND_HOST_CALL ||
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
            return loop ? first_non_phi(loop->header->ref) : inst;
        }
        if (loop && loop->last == i && !blocks->items[i]->cold)
            return LLVMGetBasicBlockTerminator(blocks->items[i]->ref);
    }
    return NULL;
}

Spread spread_of(const Plan *plan, Value value) {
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

static Speculation speculation_on_binary(const Plan *plan, Value inst, unsigned side) {
    Value moving = operand(inst, side), other = operand(inst, !side);
    LLVMOpcode opcode = opcode_of(inst);
    if (opcode == LLVMICmp && is_moving(plan, other)) return SPECULATE_AGREES;
    if (extremum_predicate(inst) && is_moving(plan, other) &&
        spread_of(plan, other).high < spread_of(plan, moving).high)
        return SPECULATE_PASSES;
    if (!is_uniform(plan, other)) return SPECULATE_NOTHING;
    switch (opcode) {
    case LLVMICmp: return SPECULATE_AGREES;
    case LLVMCall: return extremum_predicate(inst) ? SPECULATE_PASSES : side == 0 ? SPECULATE_ABOVE : SPECULATE_NOTHING;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem: return side == 0 && is_long_period(plan, moving, other) ? SPECULATE_NO_WRAP : SPECULATE_NOTHING;
    case LLVMAnd:
        return !is_long_period(plan, moving, other) ? SPECULATE_NOTHING
               : is_low_mask(other)                 ? SPECULATE_LOW_SET
                                                    : SPECULATE_LOW_CLEAR;
    case LLVMOr:
    case LLVMXor: return LLVMIsAConstant(other) ? SPECULATE_NOTHING : SPECULATE_LOW_CLEAR;
    default: return SPECULATE_NOTHING;
    }
}

static bool gives_one_value(Value inst, Speculation speculation) {
    LLVMOpcode opcode = opcode_of(inst);
    return speculation == SPECULATE_AGREES || opcode == LLVMUDiv || opcode == LLVMSDiv ||
           (opcode == LLVMAnd && speculation == SPECULATE_LOW_CLEAR);
}

void speculate(Plan *plan, const Block *block, Value inst, Facts *facts) {
    if (facts->shape.layout->class_count == 1) return;
    if (LLVMIsASelectInst(inst)) {
        unsigned side = rising_side(plan, inst, 1);
        if (is_moving(plan, operand(inst, side)) && is_uniform(plan, operand(inst, 0)))
            *facts =
                (Facts){.shape = shape_of(plan, operand(inst, side)), .speculation = SPECULATE_PASSES, .side = side};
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
    Speculation speculation = speculation_on_binary(plan, inst, side);
    if (speculation == SPECULATE_NOTHING) return;
    Shape moving = shape_of(plan, operand(inst, side));
    Shape shape = speculation == SPECULATE_PASSES
                      ? moving
                      : plain_shape(gives_one_value(inst, speculation) ? plan->gang->uniform : moving.layout);
    *facts = (Facts){.shape = shape, .speculation = speculation, .side = side};
}
