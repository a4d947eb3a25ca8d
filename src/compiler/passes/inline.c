// Inlines every call. LLVM copies only the part of a function that its constant arguments reach, so large switches,
// which programs use in place of indexing, wait until their callers' variables have become values.
//
// Needs: every function but the cold built-ins is marked to be inlined.
// Guarantees: only recursive calls, and calls with the wrong types, stay.
#include "compiler/passes/passes.h"

enum { LARGE_FUNCTION_SIZE = 300 };

static bool is_large_switch(Value function) {
    unsigned size = 0;
    bool switches = false;
    EACH_INSTRUCTION(inst, function) {
        size++;
        switches |= LLVMIsASwitchInst(inst) != NULL;
    }
    return switches && size > LARGE_FUNCTION_SIZE;
}

bool inline_calls(Unit *unit) {
    ValueList late = {0};
    EACH_FUNCTION(function, unit->ir.module) {
        if (!has_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline") || !is_large_switch(function))
            continue;
        remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
        PUSH(unit->ir.arena, late, function);
    }
    if (!run_stock_passes(unit, NULL, "always-inline")) return false;
    if (!late.count) return true;
    for (unsigned i = 0; i < late.count; i++)
        add_attribute(&unit->ir, late.items[i], LLVMAttributeFunctionIndex, "alwaysinline", 0);
    return run_stock_passes(unit, unit->item, "sroa,sccp") && run_stock_passes(unit, NULL, "always-inline");
}
