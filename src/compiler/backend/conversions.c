// Out of range, x86 converts to the lowest signed integer, and with AVX-512 to the highest unsigned one.
#include "compiler/backend/backend.h"

#include <math.h>

#define PREFIX "__weft_to_"

const char *conversion_primitive(bool is_wide, bool has_sign) {
    static const char *const names[2][2] = {{PREFIX "uint", PREFIX "int"}, {PREFIX "ulong", PREFIX "long"}};
    return names[is_wide][has_sign];
}

bool is_conversion_primitive(const char *name) { return has_prefix(name, PREFIX); }

static bool gives_signed(const char *name) { return !has_prefix(name, PREFIX "u"); }

// LLVM may fold and vectorise this form, at the price of a test.
static Value build_tested(const Ir *ir, Value x, Type type, bool has_sign) {
    LLVMBuilderRef b = ir->builder;
    Type real = LLVMTypeOf(x);
    int bits = (int)LLVMGetIntTypeWidth(type);
    Value size = has_sign ? build_simple_intrinsic(ir, "llvm.fabs", x, NULL) : x;
    Value fits = LLVMBuildFCmp(b, LLVMRealOLT, size, constant_real(real, ldexp(1, bits - has_sign)), "");
    if (!has_sign) fits = LLVMBuildAnd(b, fits, LLVMBuildFCmp(b, LLVMRealOGT, x, constant_real(real, -1), ""), "");
    return LLVMBuildSelect(b, fits, LLVMBuildCast(b, has_sign ? LLVMFPToSI : LLVMFPToUI, x, type, ""),
                           constant_int(type, has_sign ? (int64_t)(UINT64_C(1) << (bits - 1)) : -1), "");
}

static Value build_instruction(const Ir *ir, Value x, Type type, bool has_sign) {
    if (!is_vector(LLVMTypeOf(x))) return build_tested(ir, x, type, has_sign);
    return build_pure_call(ir, conversion_primitive(type == ir->i64, has_sign), shaped_like(LLVMTypeOf(x), type), x);
}

Value build_conversion(const Unit *unit, const char *name, Value x) {
    const Ir *ir = &unit->ir;
    LLVMBuilderRef b = ir->builder;
    bool has_sign = gives_signed(name);
    Type type = is_intrinsic(name, conversion_primitive(true, has_sign)) ? ir->i64 : ir->i32;
    if (has_sign || unit->key->level >= CPU_AVX512) return build_instruction(ir, x, type, has_sign);
    // A signed conversion that overflows gives the top bit, and a second one the others.
    int top = (int)LLVMGetIntTypeWidth(type) - 1;
    Value low = build_instruction(ir, x, type, true);
    Value high =
        build_instruction(ir, LLVMBuildFSub(b, x, constant_real(LLVMTypeOf(x), ldexp(1, top)), ""), type, true);
    Value overflowed = LLVMBuildAShr(b, low, constant_int(LLVMTypeOf(low), top), "");
    return LLVMBuildOr(b, low, LLVMBuildAnd(b, high, overflowed, ""), "");
}

// The fence hides constants from the instruction selector.
void expose_conversion(const Ir *ir, Value inst) {
    const char *name = callee_name(inst);
    if (!is_conversion_primitive(name)) return;
    build_before(ir, inst);
    Value x = build_simple_intrinsic(ir, "llvm.arithmetic.fence", operand(inst, 0), NULL);
    replace(inst, LLVMBuildCast(ir->builder, gives_signed(name) ? LLVMFPToSI : LLVMFPToUI, x, LLVMTypeOf(inst), ""));
}
