// Vectors, arrays and structs as values.
#include "compiler/spirv/reader.h"

// Each insertion into a constant aggregate copies it whole.
enum { MAX_FOLDED_SCALARS = 256, MAX_COPIED_SCALARS = 1 << 16 };

LLVMValueRef spv_gather(Reader *r, const LLVMValueRef *scalars, unsigned lanes) {
    if (lanes == 1) return scalars[0];
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalars[0]), lanes));
    for (unsigned i = 0; i < lanes; i++)
        vector = LLVMBuildInsertElement(r->builder, vector, scalars[i], spv_int32(r, i), "");
    return vector;
}

LLVMValueRef spv_splat(Reader *r, LLVMValueRef scalar, unsigned lanes) {
    LLVMValueRef scalars[MAX_LANES] = {0};
    for (unsigned i = 0; i < lanes; i++) scalars[i] = scalar;
    return spv_gather(r, scalars, lanes);
}

LLVMValueRef spv_lane(Reader *r, SpvValue value, unsigned lane) {
    if (value.type->op != SpvOpTypeVector) return value.llvm;
    return LLVMBuildExtractElement(r->builder, value.llvm, spv_int32(r, lane), "");
}

static SpvValue extract(Reader *r, SpvValue composite, uint32_t index) {
    const SpvType *type = spv_member(r, composite.type, index);
    if (composite.type->op == SpvOpTypeVector) return spv_pair(type, spv_lane(r, composite, index));
    return spv_pair(type, LLVMBuildExtractValue(r->builder, composite.llvm, index, ""));
}

static LLVMValueRef insert(Reader *r, SpvValue composite, LLVMValueRef member, uint32_t index) {
    REQUIRE(r, LLVMTypeOf(member) == spv_member(r, composite.type, index)->llvm, "a member has the wrong type");
    if (composite.type->op == SpvOpTypeVector)
        return LLVMBuildInsertElement(r->builder, composite.llvm, member, spv_int32(r, index), "");
    if (composite.type->scalars > MAX_FOLDED_SCALARS && LLVMIsConstant(composite.llvm) && LLVMIsConstant(member))
        member = LLVMBuildFreeze(r->builder, member, "");
    return LLVMBuildInsertValue(r->builder, composite.llvm, member, index, "");
}

static HANDLER(read_extract) {
    SpvValue value = spv_value(r);
    while (spv_more(r)) value = extract(r, value, spv_word(r));
    return value.llvm;
}

// The depth of the type bounds the recursion.
static LLVMValueRef insert_along_path(Reader *r, SpvValue composite, LLVMValueRef member) {
    uint32_t index = spv_word(r);
    if (spv_more(r)) member = insert_along_path(r, extract(r, composite, index), member);
    return insert(r, composite, member, index);
}

static HANDLER(read_insert) {
    LLVMValueRef member = spv_value(r).llvm;
    return insert_along_path(r, spv_value(r), member);
}

static HANDLER(read_construct) {
    SpvValue whole = spv_pair(r->type, LLVMGetPoison(spv_sized(r, r->type)->llvm));
    uint32_t filled = 0;
    while (spv_more(r)) {
        SpvValue part = spv_value(r);
        bool is_spread = r->type->op == SpvOpTypeVector;
        for (unsigned i = 0; i < (is_spread ? spv_lanes(part.type) : 1); i++)
            whole.llvm = insert(r, whole, is_spread ? spv_lane(r, part, i) : part.llvm, filled++);
    }
    REQUIRE(r, filled == r->type->length && (filled || r->type->op == SpvOpTypeStruct), "a member is missing");
    return whole.llvm;
}

static HANDLER(read_shuffle) {
    SpvValue first = spv_value_of(r, SpvOpTypeVector), second = spv_value_of(r, SpvOpTypeVector);
    REQUIRE(r, r->type->op == SpvOpTypeVector && first.type->element->llvm == second.type->element->llvm,
            "the vectors' components differ");
    LLVMValueRef scalars[MAX_LANES], mask[MAX_LANES];
    bool is_even = first.type->length == second.type->length;
    unsigned lanes = spv_lanes(r->type), split = first.type->length;
    for (unsigned i = 0; i < lanes; i++) {
        uint32_t index = spv_word(r);
        if (index == UINT32_MAX) index = 0; // any value will do
        REQUIRE(r, index < split + second.type->length, "the vectors have no component %u", index);
        mask[i] = spv_int32(r, index);
        if (!is_even) scalars[i] = index < split ? spv_lane(r, first, index) : spv_lane(r, second, index - split);
    }
    if (!is_even) return spv_gather(r, scalars, lanes);
    return LLVMBuildShuffleVector(r->builder, first.llvm, second.llvm, LLVMConstVector(mask, lanes), "");
}

static HANDLER(read_extract_dynamic) {
    LLVMValueRef vector = spv_value_of(r, SpvOpTypeVector).llvm;
    return LLVMBuildExtractElement(r->builder, vector, spv_value_of(r, SpvOpTypeInt).llvm, "");
}

static HANDLER(read_insert_dynamic) {
    SpvValue vector = spv_value_of(r, SpvOpTypeVector);
    LLVMValueRef scalar = spv_typed(r, vector.type->element);
    return LLVMBuildInsertElement(r->builder, vector.llvm, scalar, spv_value_of(r, SpvOpTypeInt).llvm, "");
}

static HANDLER(read_copy) {
    SpvValue value = spv_value(r);
    r->result->value.packed = value.packed;
    return value.llvm;
}

// The types differ only in which structs are packed.
static LLVMValueRef repack(Reader *r, SpvValue value, const SpvType *type) {
    if (value.type->llvm == type->llvm) return value.llvm;
    REQUIRE(r, value.type->op == type->op && value.type->length == type->length && type->length,
            "the types do not match logically");
    REQUIRE(r, type->scalars <= MAX_COPIED_SCALARS, "the value has more than %d scalars", MAX_COPIED_SCALARS);
    SpvValue copy = spv_pair(type, LLVMGetPoison(spv_sized(r, type)->llvm));
    for (uint32_t i = 0; i < type->length; i++)
        copy.llvm = insert(r, copy, repack(r, extract(r, value, i), spv_member(r, type, i)), i);
    return copy.llvm;
}

static HANDLER(read_copy_logical) { return repack(r, spv_value(r), r->type); }

static const Operation composites[] = {
    ROW(CompositeExtract, read_extract),
    ROW(CompositeInsert, read_insert),
    ROW(CompositeConstruct, read_construct),
    ROW(VectorShuffle, read_shuffle),
    ROW(VectorExtractDynamic, read_extract_dynamic),
    ROW(VectorInsertDynamic, read_insert_dynamic),
    ROW(CopyObject, read_copy),
    ROW(ExpectKHR, read_copy),
    ROW(CopyLogical, read_copy_logical),
};
const Operations spv_composites = {composites, COUNT_OF(composites)};
