// The passes that only hand code to the target.
//
// Needs: branches for other targets are gone. `prepare_for_selection` needs clean vector code.
// Guarantees: no result changes.
#include "compiler/targets/target.h"

// The vectoriser has done this for its own code.
bool lower_cold_operations(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item) {
        if (!is_target_operation(inst)) continue;
        build_before(&unit->ir, inst);
        replace(inst, unit->target->lowering->build_operation(unit, inst, arguments_of(&unit->ir, inst)));
    }
    return true;
}

bool prepare_for_selection(Unit *unit) {
    unit->target->lowering->prepare(unit, unit->item);
    return true;
}
