// Cleans up the vector code and hands it to LLVM's code generator.
#include "compiler/backend/backend.h"

enum { HUGE_FUNCTION_SIZE = 8000 };

void retarget_module(Unit *unit) {
    char *triple = LLVMGetTargetMachineTriple(unit->machine);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
    LLVMSetTarget(unit->ir.module, triple);
    LLVMSetModuleDataLayout(unit->ir.module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);
}

// The vectoriser has done this for all but the cold functions.
static bool lower_arithmetic_primitives(Unit *unit, Value function) {
    // Branches for other instruction levels go first.
    if (!run_stock_passes(unit, function, "instsimplify,simplifycfg")) return false;
    EACH_INSTRUCTION(inst, function) {
        if (!has_prefix(callee_name(inst), "__weft_")) continue;
        Value in[2] = {0};
        for (unsigned i = 0; i < COUNT_OF(in) && i < LLVMGetNumArgOperands(inst); i++) in[i] = operand(inst, i);
        build_before(&unit->ir, inst);
        Value lowered = build_target_operation(unit, callee_name(inst), in);
        if (lowered) replace(inst, lowered);
    }
    return true;
}

bool optimise_vector_code(Unit *unit) {
    EACH_FUNCTION(function, unit->ir.module) {
        bool is_cold = !LLVMIsDeclaration(function) && has_attribute(function, LLVMAttributeFunctionIndex, "cold");
        if (is_cold && !lower_arithmetic_primitives(unit, function)) return false;
    }
    const char *quick = "mem2reg,early-cse,simplifycfg,loop-mssa(licm)";
    const char *thorough = "mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,early-cse<memssa>,"
                           "loop-mssa(licm),simplifycfg";
    // One lane leaves the vector units to the kernel's own loops.
    const char *serial =
        "mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),loop(indvars),"
        "loop-vectorize,instcombine<no-verify-fixpoint>,loop-unroll<O2>,early-cse<memssa>,simplifycfg";
    if (!run_stock_passes(unit, unit->run, unit->key->tier < 2 ? quick : unit->one_lane ? serial : thorough))
        return false;
    return run_stock_passes(unit, NULL, "globaldce");
}

// At worst, every value has a place of its own on the stack.
static uint64_t bound_stack(const Unit *unit) {
    enum { FOR_HOST_CALLS = 32 << 10 };
    const Ir *ir = &unit->ir;
    uint64_t bytes = FOR_HOST_CALLS;
    EACH_FUNCTION(function, ir->module)
        EACH_INSTRUCTION(inst, function) {
            Type type = LLVMIsAAllocaInst(inst) ? LLVMGetAllocatedType(inst) : LLVMTypeOf(inst);
            if (type != ir->none)
                bytes += round_up(LLVMABISizeOfType(ir->data_layout, type), is_vector(type) ? CACHE_LINE_BYTES : 8);
        }
    return bytes;
}

bool emit_code(Unit *unit) {
    char *error;
    LLVMMemoryBufferRef buffer;
    unit->code->info.stack_bytes = bound_stack(unit);
    unsigned size = 0;
    EACH_INSTRUCTION(inst, unit->run) size++;
    set_effort(unit->key->tier < 2 ? EFFORT_QUICK : size > HUGE_FUNCTION_SIZE ? EFFORT_LINEAR : EFFORT_FULL);
    LLVMCodeGenFileType kind = unit->request->output == OUTPUT_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile;
    LLVMSetTargetMachineAsmVerbosity(unit->machine, kind == LLVMAssemblyFile);
    if (LLVMTargetMachineEmitToMemoryBuffer(unit->machine, unit->ir.module, kind, &error, &buffer)) {
        refuse(unit, "%s", error);
        LLVMDisposeMessage(error);
        return false;
    }
    bytes_append(&unit->code->output, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    if (kind == LLVMAssemblyFile && unit->code->output.data) remark_on_spills(unit, unit->code->output.data);
    return true;
}
