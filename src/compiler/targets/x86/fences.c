// Fences, through which LLVM's code generator can fold nothing. They cost no instruction.
#include "compiler/targets/x86/x86.h"

// A fence takes only floating-point types.
Value x86_build_fence(const Ir *ir, Value vector) {
    Type type = LLVMTypeOf(vector), real = type;
    unsigned bytes = (unsigned)size_of(ir, type);
    if (!is_floating(element_type(type))) {
        if (!is_integer(element_type(type)) || element_type(type) == ir->i1 || bytes % 2) return vector;
        real = bytes % 4 ? LLVMVectorType(LLVMHalfTypeInContext(ir->context), bytes / 2)
                         : LLVMVectorType(ir->f32, bytes / 4);
    }
    Value fenced =
        build_simple_intrinsic(ir, "llvm.arithmetic.fence", LLVMBuildBitCast(ir->builder, vector, real, ""), NULL);
    return LLVMBuildBitCast(ir->builder, fenced, type, "");
}

void x86_fence_result(const Ir *ir, Value inst) {
    build_before(ir, inst);
    Value copy = LLVMInstructionClone(inst);
    LLVMInsertIntoBuilder(ir->builder, copy);
    replace(inst, x86_build_fence(ir, copy));
}
