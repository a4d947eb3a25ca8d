// Runs the stock passes that are safe and useful on the code of one work-item, and brings control flow into the form
// that the vectoriser needs. Passes that duplicate or tangle branches, such as jump threading, are left out: they
// turn one masked path into several.
//
// Needs: all that docs/semantics.md lists as open to LLVM is closed, since these passes fold and move code.
// Guarantees: `normalise_control` gives FORM_NORMAL, with values that leave a loop in phis of its exits.
#include "compiler/analysis/form.h"
#include "compiler/passes/passes.h"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define HOIST "loop-mssa(loop-rotate,licm<allowspeculation>)"
#define UNROLL "loop(loop-deletion),loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>"

static bool runs_in_one_lane(const Unit *unit) {
    enum { MAX_WIDENED_PRIVATE_BYTES = 1 << 20 };
    if (unit->has_sub_groups) return false;
    if (unit->waits_for_lanes) return true;
    if (unit->key->lanes) return unit->key->lanes == 1;
    bool known = unit->extent[0] && unit->extent[1] && unit->extent[2];
    return (known && unit->extent[0] * unit->extent[1] * unit->extent[2] <= 2) ||
           unit->request->kernel->private_bytes > MAX_WIDENED_PRIVATE_BYTES;
}

bool optimise_item(Unit *unit) {
    assert_form(unit, unit->item, FORM_INLINED);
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
