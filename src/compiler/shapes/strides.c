// Guesses the distance between neighbouring lanes of a value that has no exact shape, by supposing that clamps,
// remainders and selects leave it alone. The code tests a guess before it relies on it.

#include "compiler/shapes/plan.h"

#include <stdlib.h>

enum { MAX_DEPTH = 24, MAX_STRIDE = 1 << 20 };

typedef struct {
    bool known, visiting;
    int64_t stride;
    unsigned query; // in which it was found to depend on a phi being visited
} Guess;

static Guess guess(Plan *plan, Value value, unsigned depth);

static Guess stride(int64_t value) { return (Guess){.known = llabs(value) < MAX_STRIDE, .stride = value}; }

// For operations whose result is, or follows, one of their operands. One that falls is mostly a border's reflection.
static Guess widest_operand(Plan *plan, Value inst, unsigned first, unsigned end, unsigned depth) {
    Guess widest = stride(0);
    for (unsigned i = first; i < end; i++) {
        Guess g = guess(plan, operand(inst, i), depth);
        if (g.visiting) continue;
        if (!g.known) return g;
        if (llabs(g.stride) > llabs(widest.stride) || (g.stride > 0 && g.stride == -widest.stride)) widest = g;
    }
    return widest;
}

static Guess guess_binary(Plan *plan, Value inst, unsigned depth) {
    Guess a = guess(plan, operand(inst, 0), depth), b = guess(plan, operand(inst, 1), depth), none = {0};
    if (a.visiting || b.visiting) return (Guess){.visiting = true};
    if (!a.known || !b.known) return none;
    LLVMOpcode opcode = opcode_of(inst);
    int64_t constant = 0;
    bool fixed = is_constant_int(operand(inst, 1), &constant) && constant > -MAX_STRIDE && constant < MAX_STRIDE;
    if (fixed && (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)) constant = 1 << (constant & 15);
    bool long_period = !fixed || llabs(constant) + 1 >= 2 * plan->gang->lanes * llabs(a.stride);
    if (opcode == LLVMAdd || opcode == LLVMFAdd || opcode == LLVMGetElementPtr) return stride(a.stride + b.stride);
    if (opcode == LLVMSub || opcode == LLVMFSub) return stride(a.stride - b.stride);
    if (!a.stride && !b.stride) return a;
    switch (opcode) {
    case LLVMMul:
    case LLVMShl: return fixed ? stride(a.stride * constant) : none;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMLShr:
    case LLVMAShr:
        return fixed && constant && a.stride % constant == 0 ? stride(a.stride / constant)
               : long_period && !b.stride                    ? b
                                                             : none;
    case LLVMURem:
    case LLVMSRem: return long_period && !b.stride ? a : none;
    case LLVMAnd:
        if (a.stride && b.stride) return none;
        return !is_low_mask(operand(inst, a.stride ? 1 : 0)) ? stride(0)
               : long_period                                 ? stride(a.stride + b.stride)
                                                             : none;
    case LLVMOr:
    case LLVMXor: return a.stride && b.stride ? none : stride(a.stride + b.stride);
    default: return none;
    }
}

static Guess guess_instruction(Plan *plan, Value inst, unsigned depth) {
    unsigned count = (unsigned)LLVMGetNumOperands(inst);
    if (LLVMIsABinaryOperator(inst) || LLVMIsAGetElementPtrInst(inst)) return guess_binary(plan, inst, depth);
    if (LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst))
        return widest_operand(plan, inst, LLVMIsASelectInst(inst) != NULL, count, depth);
    if (LLVMIsABitCastInst(inst)) return (Guess){0};
    if (LLVMIsACastInst(inst) || LLVMIsAFreezeInst(inst) || primitive_kind(inst) == KIND_CONVERSION)
        return guess(plan, operand(inst, 0), depth);
    if (LLVMIsALoadInst(inst)) {
        Guess address = guess(plan, operand(inst, 0), depth);
        return (Guess){.known = address.known && !address.stride};
    }
    static const char *const followers[] = {"llvm.smin", "llvm.smax",  "llvm.umin",    "llvm.umax",
                                            "llvm.abs",  "llvm.floor", "llvm.usub.sat"};
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        if (is_intrinsic(callee_name(inst), followers[i])) return widest_operand(plan, inst, 0, count - 1, depth);
    return (Guess){0};
}

static Guess guess(Plan *plan, Value value, unsigned depth) {
    if (is_held_as_scalars(plan, value)) {
        const Layout *layout = shape_of(plan, value).layout;
        int64_t step = wrapping_sub(layout->offset[1], layout->offset[0]);
        return step > -MAX_STRIDE && step < MAX_STRIDE && is_contiguous(plan->gang, layout, 0, step) ? stride(step)
                                                                                                     : (Guess){0};
    }
    Guess *known = map_get(&plan->guesses, value);
    if (known && (!known->visiting || known->query == plan->guess_queries)) return *known;
    if (depth > MAX_DEPTH) return (Guess){0};
    map_put(plan->gang->arena, &plan->guesses, value, known = NEW(plan->gang->arena, Guess, 1));
    *known = (Guess){.visiting = true, .query = plan->guess_queries};
    *known = guess_instruction(plan, value, depth + 1);
    known->query = plan->guess_queries;
    return *known;
}

bool guess_stride(Plan *plan, Value value, int64_t *result) {
    plan->guess_queries++;
    Guess g = guess(plan, value, 0);
    *result = g.stride;
    return g.known;
}
