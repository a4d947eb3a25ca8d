// Turns floating-point minima and maxima into comparisons and selections. LLVM's intrinsics may give either of two
// zeros, and its folding and its code generator choose differently.
//
// Needs: calls are inlined, and nothing of the launch is known, so that all variants see the same constants.
// Guarantees: no llvm.minnum or llvm.maxnum is left.
#include "compiler/ir/unit.h"

bool define_extrema(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item) {
        bool is_minimum = is_intrinsic(callee_name(inst), "llvm.minnum");
        if (!is_minimum && !is_intrinsic(callee_name(inst), "llvm.maxnum")) continue;
        // A second operand that is constant needs no test for NaN.
        unsigned first = LLVMIsAConstant(operand(inst, 0)) != NULL;
        build_before(&unit->ir, inst);
        replace(inst, build_real_extremum(&unit->ir, is_minimum, operand(inst, first), operand(inst, !first)));
    }
    return true;
}
