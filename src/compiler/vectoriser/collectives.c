// Reductions, scans and shuffles across the lanes of a vector. A sub-group is one part of a gang.
//
// Needs: the lanes are as many as the sub-group size, and the operation is a constant.
// Guarantees: idle lanes add the identity, and the order of operations depends on that size alone.
#include "compiler/vectoriser/emitter.h"

#include <assert.h>
#include <math.h>

Value fold_identity(Fold fold, Type type) {
    if (is_floating(element_type(type)))
        return constant_real(type, fold == FOLD_ADD    ? -0.0
                                   : fold == FOLD_MUL  ? 1
                                   : fold == FOLD_SMIN ? INFINITY
                                                       : -INFINITY);
    int64_t lowest = (int64_t)(~UINT64_C(0) << (LLVMGetIntTypeWidth(element_type(type)) - 1));
    const int64_t identities[FOLD_XOR + 1] = {
        [FOLD_MUL] = 1, [FOLD_SMIN] = ~lowest, [FOLD_SMAX] = lowest, [FOLD_UMIN] = -1, [FOLD_AND] = -1};
    return constant_int(type, identities[fold]);
}

Value build_fold(const Ir *ir, Fold fold, Value a, Value b) {
    static const char *const extrema[] = {"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"};
    static const LLVMOpcode bitwise[] = {LLVMAnd, LLVMOr, LLVMXor};
    bool real = is_floating(element_type(LLVMTypeOf(a)));
    if (fold == FOLD_ADD) return LLVMBuildBinOp(ir->builder, real ? LLVMFAdd : LLVMAdd, a, b, "");
    if (fold == FOLD_MUL) return LLVMBuildBinOp(ir->builder, real ? LLVMFMul : LLVMMul, a, b, "");
    if (real) return build_real_extremum(ir, fold == FOLD_SMIN, a, b);
    if (fold < FOLD_AND) return build_simple_intrinsic(ir, extrema[fold - FOLD_SMIN], a, b);
    return LLVMBuildBinOp(ir->builder, bitwise[fold - FOLD_AND], a, b, "");
}

Value build_reduction(const Ir *ir, Fold fold, Value vector, unsigned cluster) {
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(vector));
    int partners[MAX_GANG_SIZE];
    for (unsigned gap = cluster / 2; gap; gap /= 2) {
        for (unsigned i = 0; i < count; i++) partners[i] = (int)(i ^ gap);
        vector = build_fold(ir, fold, vector, shuffle(ir, vector, NULL, partners, count));
    }
    return vector;
}

static Value shift_up(const Ir *ir, Value vector, Value filler, unsigned gap) {
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(vector));
    int sources[MAX_GANG_SIZE];
    for (unsigned i = 0; i < count; i++) sources[i] = (int)(count + i - gap);
    return shuffle(ir, filler, vector, sources, count);
}

Value build_scan(const Ir *ir, Fold fold, Value vector, bool inclusive) {
    Value identity = fold_identity(fold, LLVMTypeOf(vector));
    if (!inclusive) vector = shift_up(ir, vector, identity, 1);
    for (unsigned gap = 1; gap < LLVMGetVectorSize(LLVMTypeOf(vector)); gap *= 2)
        vector = build_fold(ir, fold, shift_up(ir, vector, identity, gap), vector);
    return vector;
}

// LLVM recognises this as one permutation, with constant or variable indices.
static Value permute(const Ir *ir, Value vector, Value indices) {
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(vector));
    Value result = LLVMGetPoison(LLVMTypeOf(vector));
    indices = LLVMBuildAnd(ir->builder, indices, constant_int(LLVMTypeOf(indices), count - 1), "");
    for (unsigned i = 0; i < count; i++) {
        Value at = constant_int(ir->i32, i), index = LLVMBuildExtractElement(ir->builder, indices, at, "");
        result = LLVMBuildInsertElement(ir->builder, result, LLVMBuildExtractElement(ir->builder, vector, index, ""),
                                        at, "");
    }
    return result;
}

// The cluster size is constant in a valid program; any other makes each lane its own cluster.
static unsigned cluster_of(const Emitter *e, Value call) {
    int64_t cluster;
    if (!is_constant_int(operand(call, 2), &cluster)) return 1;
    return cluster > 0 && cluster < e->gang->lanes ? 1u << trailing_zeros(cluster) : e->gang->lanes;
}

static Value build_for_sub_group(Emitter *e, Value call, unsigned part) {
    const Ir *ir = e->ir;
    const char *callee = callee_name(call);
    unsigned lanes = e->gang->lanes;
    Value value = vector_value(e, operand(call, 0), part), mask = e->mask.part[part];
    if (has_prefix(callee, "__weft_ballot")) {
        Value bits = mask_bits(ir, mask_and(ir, mask, LLVMBuildIsNotNull(e->builder, value, "")));
        return splat(ir, LLVMBuildZExtOrBitCast(e->builder, bits, ir->i64, ""), lanes);
    }
    if (has_prefix(callee, "__weft_shuffle_")) return permute(ir, value, vector_value(e, operand(call, 1), part));
    assert(is_constant_shape(shape_of(e->plan, operand(call, 1))));
    Fold fold = (Fold)shape_of(e->plan, operand(call, 1)).bias;
    value = LLVMBuildSelect(e->builder, mask, value, fold_identity(fold, LLVMTypeOf(value)), "");
    if (has_prefix(callee, "__weft_reduce_")) return build_reduction(ir, fold, value, cluster_of(e, call));
    return build_scan(ir, fold, value, has_prefix(callee, "__weft_scan_inclusive"));
}

void emit_sub_group_call(Emitter *e, Value call) {
    assert(e->gang->lanes == e->unit->request->kernel->sub_group_size);
    Value vectors[MAX_PARTS];
    for (unsigned part = 0; part < e->gang->parts; part++) vectors[part] = build_for_sub_group(e, call, part);
    define_from_vectors(e, call, vectors);
}
