// Leaves one kernel in the module, with the built-ins it calls, on the host's target and ready to be inlined.
//
// Needs: portable IR whose runtime calls are lowered.
// Guarantees: the program's functions start with PROGRAM_PREFIX, and `restrict` promises nothing.
#include "compiler/ir/item.h"
#include "compiler/ir/subroutines.h"
#include "compiler/ir/unit.h"
#include "compiler/library/library.h"

#include <llvm-c/Comdat.h>
#include <string.h>

static bool is_cold_built_in(Value function) {
    return has_attribute(function, LLVMAttributeFunctionIndex, "cold") &&
           has_attribute(function, LLVMAttributeFunctionIndex, "noinline");
}

static void prepare_call(Value call) {
    LLVMSetInstructionCallConv(call, LLVMCCallConv);
    remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) remove_attribute(call, i + 1, "noalias");
}

static void prepare_function(Unit *unit, Value function) {
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    if (LLVMIsDeclaration(function)) return;
    set_target_attributes(unit, function);
    // LLVM would take `restrict` to mean that barriers leave the memory alone.
    for (unsigned i = 0; i < LLVMCountParams(function); i++) remove_attribute(function, i + 1, "noalias");
    EACH_INSTRUCTION(inst, function)
        if (LLVMIsACallInst(inst)) prepare_call(inst);
    if (is_cold_built_in(function)) return;
    if (has_attribute(function, LLVMAttributeFunctionIndex, "noinline") &&
        !has_attribute(function, LLVMAttributeFunctionIndex, "optnone"))
        set_mark(function, NOINLINE_MARK);
    remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    add_attribute(&unit->ir, function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

static void internalise(Value global) {
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, NULL);
}

bool isolate_kernel(Unit *unit) {
    LLVMModuleRef module = unit->ir.module;
    Value kernel = LLVMGetNamedFunction(module, unit->request->kernel->name);
    if (!kernel || LLVMIsDeclaration(kernel)) return refuse(unit, "the program does not define it");
    retarget_module(unit);
    unit->item = kernel;
    LLVMSetLinkage(kernel, LLVMExternalLinkage);
    EACH_FUNCTION(function, module) {
        if (LLVMIsDeclaration(function)) continue;
        if (!has_mark(function, PRINTER_MARK)) remove_attribute(function, LLVMAttributeFunctionIndex, "cold");
        // The names of the entry point and of what LLVM calls, such as memcpy, must be free.
        const char *name = arena_printf(unit->ir.arena, PROGRAM_PREFIX "%s", name_of(function));
        LLVMSetValueName2(function, name, strlen(name));
        if (function != kernel) internalise(function);
    }
    EACH_GLOBAL(global, module) {
        if (has_prefix(name_of(global), "llvm."))
            LLVMDeleteGlobal(global);
        else if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage)
            internalise(global);
    }
    return true;
}

bool link_library(Unit *unit) {
    if (!link_builtins(unit->ir.module, unit->log)) return false;
    EACH_FUNCTION(function, unit->ir.module) prepare_function(unit, function);
    return true;
}
