// Tells the built-in library which of its arguments are constants of the source.
//
// Needs: calls are inlined and nothing of the launch is folded in, so that all variants get the same answers.
// Guarantees: the item function no longer asks.
#include "compiler/ir/unit.h"

bool answer_literals(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        if (is_primitive(inst, PRIMITIVE_IS_LITERAL))
            replace(inst, constant_int(unit->ir.i32, LLVMIsAConstantFP(operand(inst, 0)) != NULL));
    return true;
}
