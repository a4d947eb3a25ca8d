#include "compiler/analysis/form.h"

#include "compiler/analysis/cfg.h"
#include "compiler/ir/subroutines.h"

#include <assert.h>

static void assert_inlined(Value inst) {
    if (!LLVMIsACallInst(inst)) return;
    Value callee = LLVMGetCalledValue(inst);
    assert(LLVMIsAFunction(callee));
    assert(LLVMIsDeclaration(callee) || is_subroutine(callee) ||
           has_attribute(callee, LLVMAttributeFunctionIndex, "cold"));
}

static void assert_defined(Value inst) {
    const char *callee = callee_name(inst);
    assert(!allows(inst, LLVMFastMathAllowReassoc | LLVMFastMathAllowContract | LLVMFastMathAllowReciprocal));
    assert(opcode_of(inst) != LLVMFPToSI && opcode_of(inst) != LLVMFPToUI);
    assert(!is_intrinsic(callee, "llvm.minnum") && !is_intrinsic(callee, "llvm.maxnum"));
    assert(!is_intrinsic(callee, "llvm.fmuladd"));
}

static void assert_addressed(const Unit *unit, Value inst) {
    assert(!LLVMIsAAllocaInst(inst));
    if (unit->one_lane || !LLVMIsAGetElementPtrInst(inst) || !is_pointer(LLVMTypeOf(inst))) return;
    assert(LLVMGetNumOperands(inst) == 2 && LLVMGetGEPSourceElementType(inst) == unit->ir.i8);
}

static void assert_normal(const Unit *unit, Value function) {
    const Cfg *cfg = analyse_cfg(unit->ir.arena, function);
    assert(cfg->blocks.count == LLVMCountBasicBlocks(function));
    for (unsigned b = 0; b < cfg->blocks.count; b++) {
        const Block *block = cfg->blocks.items[b];
        Value end = LLVMGetBasicBlockTerminator(block->ref);
        assert(LLVMIsABranchInst(end) || LLVMIsAReturnInst(end));
        for (unsigned p = 0; p < block->predecessors.count; p++) {
            const Block *from = block->predecessors.items[p];
            assert(from->index < b || (is_header(block) && from == latch_of(block->loop)));
            assert(from->index >= b || !is_header(block) || from == preheader_of(block->loop));
        }
    }
}

void assert_form(const Unit *unit, Value function, unsigned forms) {
    if (!unit->verifies) return;
    EACH_INSTRUCTION(inst, function) {
        if (forms & FORM_INLINED) assert_inlined(inst);
        if (forms & FORM_DEFINED) assert_defined(inst);
        if (forms & FORM_ADDRESSED) assert_addressed(unit, inst);
    }
    if (forms & FORM_NORMAL) assert_normal(unit, function);
}
