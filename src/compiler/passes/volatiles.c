// Kernels declare private variables volatile to steer a GPU's register allocator, which would hide their values from
// the vectoriser. Nobody else can write such a variable, so it becomes a plain one. Each store is repeated to a
// volatile twin, so that delay loops and benchmarks' sinks still do their work.
//
// Needs: the variable's address is used only by its loads and stores.
// Guarantees: as many volatile stores run as before.
#include "compiler/ir/unit.h"

static bool is_volatile_scalar(Value variable) {
    bool found = false;
    EACH_USE(use, variable) {
        Value user = LLVMGetUser(use);
        if (is_intrinsic(callee_name(user), "llvm.lifetime")) continue;
        if (!LLVMIsALoadInst(user) && (!LLVMIsAStoreInst(user) || operand(user, 0) == variable)) return false;
        found |= LLVMGetVolatile(user);
    }
    return found;
}

static void split_variable(const Ir *ir, Value variable) {
    build_before(ir, variable);
    Value twin = LLVMInstructionClone(variable);
    LLVMInsertIntoBuilder(ir->builder, twin);
    EACH_USE(use, variable) {
        Value user = LLVMGetUser(use);
        if (address_operand(user) < 0) continue;
        LLVMSetVolatile(user, false);
        if (!LLVMIsAStoreInst(user)) continue;
        build_before(ir, user);
        LLVMSetVolatile(LLVMBuildStore(ir->builder, operand(user, 0), twin), true);
    }
}

bool relax_volatile_variables(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        if (LLVMIsAAllocaInst(inst) && is_volatile_scalar(inst)) split_variable(&unit->ir, inst);
    return true;
}
