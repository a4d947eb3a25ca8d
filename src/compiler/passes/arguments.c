// Replaces loads from the argument block by what the variant knows of them.
//
// Needs: each launch holds those bytes.
// Guarantees: no load of known bytes at a constant place is left.
#include "compiler/analysis/pointers.h"

bool fold_known_arguments(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item) {
        Value known = LLVMIsALoadInst(inst) ? known_argument(unit, inst) : NULL;
        if (known) replace(inst, known);
    }
    return true;
}
