// Runs the stock passes that are safe and useful on the code of one work-item, and brings control flow into the form
// that the vectoriser needs. Passes that duplicate or tangle branches, such as jump threading, are left out: they
// turn one masked path into several.
#include "compiler/passes/passes.h"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define HOIST "loop-mssa(loop-rotate,licm<allowspeculation>)"
#define UNROLL "loop(loop-deletion),loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>"

// Work-items that spin on a lock would wait for each other for ever in lockstep. A compare-and-exchange of two computed
// values, as in a floating-point sum, is no lock.
static bool may_take_lock(const Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item) {
        if (LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg &&
            LLVMGetFirstUse(inst))
            return true;
        if (LLVMIsAAtomicCmpXchgInst(inst) &&
            (!LLVMIsAInstruction(operand(inst, 1)) || !LLVMIsAInstruction(operand(inst, 2))))
            return true;
    }
    return false;
}

static bool runs_in_one_lane(const Unit *unit) {
    enum { MAX_WIDENED_PRIVATE_BYTES = 1 << 20 };
    if (unit->has_sub_groups) return false;
    if (may_take_lock(unit)) return true;
    if (unit->key->lanes) return unit->key->lanes == 1;
    bool known = unit->extent[0] && unit->extent[1] && unit->extent[2];
    return (known && unit->extent[0] * unit->extent[1] * unit->extent[2] <= 2) ||
           unit->request->kernel->private_bytes > MAX_WIDENED_PRIVATE_BYTES;
}

bool optimise_item(Unit *unit) {
    unit->one_lane |= runs_in_one_lane(unit);
    unit->keeps_vectors |= unit->one_lane;
    pin_shuffled_values(unit);
    pin_chosen_loads(unit);
    if (!run_stock_passes(unit, unit->item, COMBINE ",simplifycfg")) return false;
    if (find_float_atomics(unit) && !run_stock_passes(unit, unit->item, COMBINE ",simplifycfg,adce")) return false;
    if (unit->key->tier < 2) return true;
    if (!run_stock_passes(unit, unit->item, "correlated-propagation," HOIST "," COMBINE)) return false;
    if (!unit->keeps_vectors && !unroll_steps(unit)) return false;
    // Unrolling an outer loop often gives the inner ones constant bounds, hence two rounds.
    return run_stock_passes(unit, unit->item,
                            UNROLL ",sroa,early-cse<memssa>," COMBINE ",simplifycfg," UNROLL
                                   ",sroa,gvn<no-pre;no-load-pre>," COMBINE ",correlated-propagation,dse," HOIST
                                   ",simplifycfg");
}

bool normalise_function(Unit *unit, Value function) {
    EACH_BLOCK(block, function) {
        Value end = LLVMGetBasicBlockTerminator(block);
        if (!LLVMIsAUnreachableInst(end)) continue;
        build_before(&unit->ir, end);
        LLVMBuildRetVoid(unit->ir.builder);
        LLVMInstructionEraseFromParent(end);
    }
    return run_stock_passes(unit, function,
                            "lower-switch,unreachableblockelim,mergereturn,fix-irreducible,loop-simplify,lcssa");
}

bool normalise_control(Unit *unit) {
    remove_pins(unit);
    return run_stock_passes(unit, unit->item, "early-cse,adce") && normalise_function(unit, unit->item);
}
