// Finds out what the time of a work-item depends on, so that the runtime knows when an earlier launch predicts it.
// Only loops and copies count: they have no bound in the size of the code.
//
// Needs: FORM_NORMAL, and that the item function is done first. Changes nothing.
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/ir/subroutines.h"
#include "compiler/ir/unit.h"

static void note_argument_at(Unit *unit, uint64_t offset) {
    const KernelInfo *kernel = unit->request->kernel;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        if (offset - kernel->args[i].offset >= kernel->args[i].size) continue;
        if (i < 64)
            unit->code->info.length_args |= UINT64_C(1) << i;
        else
            unit->code->info.length = LENGTH_UNKNOWN;
    }
}

static void note_cause(Unit *unit, Value value) {
    const Root *root = root_of_param(unit, value);
    if (root && root->kind == ROOT_BUFFER) note_argument_at(unit, root->offset);
    bool is_opaque =
        LLVMIsACallInst(value) && LLVMGetFirstUse(value) && !is_pure_call(value) && !is_sub_group_call(value);
    if (is_opaque || is_subroutine_call(value)) unit->code->info.length = LENGTH_UNKNOWN;
    if (address_operand(value) < 0 || LLVMIsAStoreInst(value)) return;
    Address from = split_address(&unit->ir, operand(value, 0));
    if (param_index(from.base) == PARAM_ARGS && !from.terms.count)
        note_argument_at(unit, (uint64_t)from.constant);
    else if (param_index(from.base) != PARAM_LAUNCH &&
             !(LLVMIsAGlobalVariable(from.base) && LLVMIsGlobalConstant(from.base)))
        unit->code->info.length = LENGTH_UNKNOWN;
}

bool find_length(Unit *unit) {
    assert_form(unit, unit->item, FORM_NORMAL);
    const Ir *ir = &unit->ir;
    const Cfg *cfg = analyse_cfg(ir->arena, unit->item);
    ValueList roots = {0};
    for (unsigned b = 0; b < cfg->blocks.count; b++)
        EACH_IN_BLOCK(inst, cfg->blocks.items[b]->ref) {
            if (LLVMIsAMemIntrinsic(inst)) PUSH(ir->arena, roots, inst);
            if (LLVMIsATerminatorInst(inst) && is_header(cfg->blocks.items[b])) PUSH(ir->arena, roots, inst);
        }
    if (!roots.count) return true;
    if (is_subroutine(unit->item)) {
        unit->code->info.length = LENGTH_UNKNOWN;
        return true;
    }
    Dependences dependences = analyse_dependences(ir, cfg);
    ValueList causes = backward_slice(&dependences, NULL, roots);
    unit->code->info.length = LENGTH_OF_LAUNCH;
    for (unsigned i = 0; i < causes.count; i++) note_cause(unit, causes.items[i]);
    return true;
}
