// Tells each subroutine what all its calls have in common.
//
// Needs: subroutines are only ever called, and their callers are done first.
// Guarantees: a call passes on its function's standard parameters, and a parameter's facts hold at every call.
#include "compiler/analysis/pointers.h"
#include "compiler/ir/subroutines.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_DEPTH = 6 };

bool pass_standard_parameters(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        for (unsigned i = 0; i < PARAM_ROOTS && is_subroutine_call(inst); i++)
            LLVMSetOperand(inst, i, item_param(unit, i));
    return true;
}

// Whether both are computed in the same way from constants and the argument block, which every function can read.
static bool is_same_everywhere(Value a, Value b, unsigned depth) {
    if (LLVMIsAConstant(a)) return a == b;
    if (LLVMIsAArgument(a)) return param_index(a) == PARAM_ARGS && param_index(b) == PARAM_ARGS;
    bool is_offset = LLVMIsAGetElementPtrInst(a) && LLVMIsAGetElementPtrInst(b) &&
                     LLVMGetGEPSourceElementType(a) == LLVMGetGEPSourceElementType(b);
    bool is_argument = LLVMIsALoadInst(a) && is_launch_data(operand(a, 0));
    if (!(is_offset || is_argument || LLVMIsACastInst(a)) || !LLVMIsAInstruction(b) || opcode_of(a) != opcode_of(b) ||
        LLVMTypeOf(a) != LLVMTypeOf(b) || LLVMGetNumOperands(a) != LLVMGetNumOperands(b) || depth == MAX_DEPTH)
        return false;
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!is_same_everywhere(operand(a, i), operand(b, i), depth + 1)) return false;
    return true;
}

static Value rebuild(const Unit *unit, Value value) {
    if (!LLVMIsAInstruction(value)) return LLVMIsAArgument(value) ? item_param(unit, PARAM_ARGS) : value;
    Value copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++) LLVMSetOperand(copy, i, rebuild(unit, operand(value, i)));
    LLVMInstructionSetDebugLoc(copy, NULL);
    LLVMInsertIntoBuilder(unit->ir.builder, copy);
    return copy;
}

static unsigned facts_of_argument(const Unit *unit, Value pointer) {
    ValueList origins = origins_of(unit->ir.arena, pointer);
    unsigned facts = POINTS_TO_PRIVATE | POINTS_TO_UNSHARED | POINTS_TO_SMALL;
    for (unsigned i = 0; i < origins.count; i++) {
        Value origin = origins.items[i];
        if (!is_private(unit->ir.arena, origin)) facts &= ~POINTS_TO_PRIVATE;
        if (!is_private(unit->ir.arena, origin) && !is_unshared(unit, origin)) facts &= ~POINTS_TO_UNSHARED;
        if (!is_small_origin(unit, origin)) facts &= ~POINTS_TO_SMALL;
    }
    return facts;
}

static void learn_parameter(Unit *unit, Value param, unsigned index) {
    Value first = operand(LLVMGetUser(LLVMGetFirstUse(unit->item)), index);
    bool is_fixed = true;
    unsigned facts = is_pointer(LLVMTypeOf(param)) ? ~0u : 0;
    EACH_USE(use, unit->item) {
        Value argument = operand(LLVMGetUser(use), index);
        is_fixed = is_fixed && is_same_everywhere(first, argument, 0);
        if (facts) facts &= facts_of_argument(unit, argument);
    }
    add_parameter_facts(&unit->ir, param, facts);
    if (!is_fixed) return;
    build_before(&unit->ir, first_instruction(unit->item));
    LLVMReplaceAllUsesWith(param, rebuild(unit, first));
    unit->changed = true;
}

bool learn_parameters(Unit *unit) {
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(unit->item) && LLVMGetFirstUse(unit->item); i++)
        if (LLVMGetFirstUse(item_param(unit, i))) learn_parameter(unit, item_param(unit, i), i);
    return true;
}
