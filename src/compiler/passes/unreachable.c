// Makes a work-item return where it would run into undefined behaviour, so that control flow has one way out.
//
// Needs: the function returns nothing.
// Guarantees: every block ends in a branch or a return.
#include "compiler/ir/unit.h"

bool return_from_unreachable(Unit *unit) {
    EACH_BLOCK(block, unit->item) {
        Value end = LLVMGetBasicBlockTerminator(block);
        if (!LLVMIsAUnreachableInst(end)) continue;
        build_before(&unit->ir, end);
        LLVMBuildRetVoid(unit->ir.builder);
        LLVMInstructionEraseFromParent(end);
    }
    return true;
}
