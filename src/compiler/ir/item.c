#include "compiler/ir/item.h"

#include <string.h>

void set_target_attributes(const Unit *unit, Value function) {
    static const char *const dropped[] = {"target-cpu", "target-features", "frame-pointer", "min-legal-vector-width"};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, dropped[i],
                                         (unsigned)strlen(dropped[i]));
    add_attribute(&unit->ir, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    // No loop may become a call to a library that kernels do not have.
    LLVMAddTargetDependentFunctionAttr(function, "no-builtins", "");
}

void describe_parameters(const Unit *unit, Value function, bool has_roots) {
    const Ir *ir = &unit->ir;
    const uint64_t sizes[] = {[PARAM_LAUNCH] = sizeof(Launch), [PARAM_ARGS] = unit->request->kernel->block_size};
    set_target_attributes(unit, function);
    for (unsigned i = PARAM_LAUNCH; i <= PARAM_ARGS; i++) {
        add_attribute(ir, function, i + 1, "noalias", 0);
        add_attribute(ir, function, i + 1, "readonly", 0);
        add_attribute(ir, function, i + 1, "align", sizeof(uint64_t));
        if (sizes[i]) add_attribute(ir, function, i + 1, "dereferenceable", sizes[i]);
    }
    add_attribute(ir, function, PARAM_PRIVATE + 1, "noalias", 0);
    for (unsigned i = 0; has_roots && i < unit->roots.count; i++)
        if (unit->roots.items[i].distinct) add_attribute(ir, function, PARAM_ROOTS + i + 1, "noalias", 0);
}

void declare_item(Unit *unit) {
    const Ir *ir = &unit->ir;
    unsigned count = PARAM_ROOTS + unit->roots.count;
    Type *types = NEW(ir->arena, Type, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = i < PARAM_GROUP || i >= PARAM_ROOTS ? ir->pointer : i < PARAM_COORD ? ir->i64 : ir->i32;
    unit->item = LLVMAddFunction(ir->module, ITEM_NAME, LLVMFunctionType(ir->none, types, count, false));
    describe_parameters(unit, unit->item, true);
}

void retarget_module(Unit *unit) {
    char *triple = LLVMGetTargetMachineTriple(unit->machine);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
    LLVMSetTarget(unit->ir.module, triple);
    LLVMSetModuleDataLayout(unit->ir.module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);
}
