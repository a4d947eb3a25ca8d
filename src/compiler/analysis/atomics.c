#include "compiler/analysis/atomics.h"

#include "compiler/analysis/pointers.h"
#include "compiler/ir/vectors.h"

const Root *privatised_root(const Unit *unit, Value inst) {
    const Root *root = root_of_pointer(unit, operand(inst, 0));
    return root && root->copy.identity ? root : NULL;
}

static bool is_exchange(Value inst) {
    return LLVMIsAAtomicCmpXchgInst(inst) ||
           (LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg);
}

bool is_plain_atomic(const Unit *unit, Value inst) {
    Fold fold;
    if (!find_fold(inst, &fold) && !is_exchange(inst)) return false;
    return is_unshared(unit, operand(inst, 0)) || privatised_root(unit, inst);
}
