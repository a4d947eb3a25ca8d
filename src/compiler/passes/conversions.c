// Conversions from floating point to integers. Out of range, LLVM folds them to anything, while the hardware gives one
// value. So each becomes a primitive of the target, which LLVM cannot fold.
//
// While LLVM optimises, a conversion is `small(x) ? cast(x) : primitive(x)`, so that it still folds constants and
// integers that came back from floating point. Then each cast becomes the primitive, which is right for all x, and the
// choice vanishes.
//
// Needs: `guard_conversions` runs before anything is inlined or folded.
// Guarantees: after `commit_conversions`, no such cast is left.

#include "compiler/ir/unit.h"

#include <assert.h>

// A float holds every integer below this.
#define EXACT_LIMIT 0x1p23

typedef Value Builder(const Ir *ir, Value x, Type type, bool has_sign);

static Value build_opaque(const Ir *ir, Value x, Type type, bool has_sign) {
    return build_pure_primitive(ir, conversion_primitive(element_type(type) == ir->i64, has_sign), type, x);
}

static Value build_guarded(const Ir *ir, Value x, Type type, bool has_sign) {
    LLVMBuilderRef b = ir->builder;
    Value above = LLVMBuildFCmp(b, LLVMRealOGT, x, constant_real(LLVMTypeOf(x), has_sign ? -EXACT_LIMIT : -1), "");
    Value below = LLVMBuildFCmp(b, LLVMRealOLT, x, constant_real(LLVMTypeOf(x), EXACT_LIMIT), "");
    Value small = LLVMBuildAnd(b, above, below, "");
    Value cast = LLVMBuildCast(b, has_sign ? LLVMFPToSI : LLVMFPToUI, x, type, "");
    return LLVMBuildSelect(b, small, cast, build_opaque(ir, x, type, has_sign), "");
}

// Narrow results are the low bits of an int.
static Value convert(const Ir *ir, Value cast, Builder *build) {
    Type type = LLVMTypeOf(cast);
    Value x = operand(cast, 0);
    unsigned bits = LLVMGetIntTypeWidth(element_type(type));
    assert(bits <= 64);
    if (element_type(LLVMTypeOf(x)) != ir->f64) x = LLVMBuildFPCast(ir->builder, x, shaped_like(type, ir->f32), "");
    bool has_sign = opcode_of(cast) == LLVMFPToSI || bits < 32;
    Value wide = build(ir, x, shaped_like(type, bits > 32 ? ir->i64 : ir->i32), has_sign);
    return LLVMBuildTruncOrBitCast(ir->builder, wide, type, "");
}

// Returns whether there were any.
static bool replace_casts(const Ir *ir, Value function, Builder *build) {
    bool found = false;
    EACH_INSTRUCTION(inst, function) {
        if (opcode_of(inst) != LLVMFPToSI && opcode_of(inst) != LLVMFPToUI) continue;
        build_before(ir, inst);
        replace(inst, convert(ir, inst, build));
        found = true;
    }
    return found;
}

bool guard_conversions(Unit *unit) {
    replace_casts(&unit->ir, unit->item, build_guarded);
    return true;
}

bool commit_conversions(Unit *unit) {
    unit->changed |= replace_casts(&unit->ir, unit->item, build_opaque);
    return true;
}
