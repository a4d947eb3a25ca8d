// Removes calls that only inform LLVM's scalar passes, and that would mean nothing for a gang.
//
// Needs: those passes have run.
// Guarantees: no hint is left.
#include "compiler/ir/unit.h"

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

bool remove_hints(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        if (is_hint(callee_name(inst))) replace(inst, LLVMGetPoison(LLVMTypeOf(inst)));
    return true;
}
