// Inlines every call. LLVM copies only the part of a function that its constant arguments reach, so large switches,
// which programs use in place of indexing, wait until their callers' variables have become values.
//
// Needs: every function but the cold built-ins is marked to be inlined.
// Guarantees: only recursive calls, and calls with the wrong types, stay.
#include "compiler/ir/unit.h"

#define DEFERRED "weft.deferred"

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

bool defer_large_switches(Unit *unit) {
    EACH_FUNCTION(function, unit->ir.module) {
        if (!has_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline") || !is_large_switch(function))
            continue;
        remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
        set_mark(function, DEFERRED);
    }
    return true;
}

bool release_large_switches(Unit *unit) {
    EACH_FUNCTION(function, unit->ir.module) {
        if (!has_mark(function, DEFERRED)) continue;
        add_attribute(&unit->ir, function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        unit->changed = true;
    }
    return true;
}
