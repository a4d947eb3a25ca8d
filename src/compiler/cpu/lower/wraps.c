// Hides from LLVM's loop vectoriser that an index wraps at fewer than 32 bits. It would assume that no index wraps,
// and LLVM 22 tests that for only one of two indices whose widths differ.
//
// Needs: nothing.
// Guarantees: no result changes.
#include "compiler/ir/unit.h"

// LLVM takes a constant mask, remainder or pair of shifts for a narrow integer too.
static bool wraps_early(Value inst) {
    LLVMOpcode opcode = opcode_of(inst);
    if (opcode == LLVMZExt || opcode == LLVMSExt) return LLVMGetIntTypeWidth(LLVMTypeOf(operand(inst, 0))) < 32;
    bool narrows = opcode == LLVMAnd || opcode == LLVMURem || opcode == LLVMAShr;
    return narrows && LLVMIsAConstant(operand(inst, 1));
}

static void visit_operands(const Ir *ir, Map *seen, Value user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        Value value = operand(user, i);
        if (!is_integer(LLVMTypeOf(value)) || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value))) continue;
        if (wraps_early(value)) {
            build_before(ir, user);
            LLVMSetOperand(user, i, LLVMBuildFreeze(ir->builder, value, ""));
        } else if (!map_get(seen, value)) {
            map_put(ir->arena, seen, value, value);
            visit_operands(ir, seen, value);
        }
    }
}

bool hide_wrapping_indices(Unit *unit) {
    Map seen = {0};
    EACH_INSTRUCTION(inst, unit->item)
        if (LLVMIsAGetElementPtrInst(inst)) visit_operands(&unit->ir, &seen, inst);
    return true;
}
