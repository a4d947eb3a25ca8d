// Finds out which arguments the kernel reads and writes through, for the runtime and for streaming stores.
// Nothing is known of the launch yet, so the answer holds for every variant.
//
// Needs: FORM_INLINED.
// Guarantees: a pointer of unknown origin counts as reaching every argument. Changes no code.
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

static void record_pointer(Unit *unit, Value pointer, bool reads, bool writes) {
    CodeInfo *info = &unit->code->info;
    ValueList origins = origins_of(unit->ir.arena, pointer);
    for (unsigned i = 0; i < origins.count; i++) {
        Value origin = origins.items[i];
        Root *root = (Root *)root_of_param(unit, origin);
        const ArgInfo *image = image_with_pixels(unit, origin);
        uint64_t argument = image ? (uint64_t)(image - unit->request->kernel->args) : root ? root->argument : 0;
        if (root) root->read |= reads;
        if (writes && (image || (root && root->kind == ROOT_BUFFER)) && argument < 64)
            info->written_args |= UINT64_C(1) << argument;
        if (!image && !LLVMIsAArgument(origin) && !LLVMIsAAllocaInst(origin) && !LLVMIsAGlobalVariable(origin)) {
            info->loads_pointers = true;
            if (writes) info->written_args = ~UINT64_C(0);
        }
    }
}

// Whether it may hand earlier stores to another thread, which would not wait for streaming ones.
static bool publishes(Value inst) {
    bool is_ordered =
        LLVMIsAFenceInst(inst) || LLVMIsAAtomicRMWInst(inst) || (LLVMIsAStoreInst(inst) && LLVMIsAtomic(inst));
    if (!is_ordered)
        return LLVMIsAAtomicCmpXchgInst(inst) && LLVMGetCmpXchgSuccessOrdering(inst) > LLVMAtomicOrderingMonotonic;
    return !LLVMIsAtomicSingleThread(inst) && LLVMGetOrdering(inst) > LLVMAtomicOrderingMonotonic;
}

bool record_effects(Unit *unit) {
    assert_form(unit, unit->item, FORM_INLINED);
    EACH_INSTRUCTION(inst, unit->item) {
        for (unsigned r = 0; publishes(inst) && r < unit->roots.count; r++) unit->roots.items[r].large = false;
        if (address_operand(inst) >= 0)
            record_pointer(unit, operand(inst, address_operand(inst)), !LLVMIsAStoreInst(inst), !LLVMIsALoadInst(inst));
        if (!LLVMIsACallInst(inst) || is_barrier(inst)) continue;
        for (unsigned i = 0; i < LLVMGetNumArgOperands(inst); i++)
            if (is_pointer(LLVMTypeOf(operand(inst, i))))
                record_pointer(unit, operand(inst, i), true, i == 0 || !LLVMIsAMemIntrinsic(inst));
    }
    return true;
}
