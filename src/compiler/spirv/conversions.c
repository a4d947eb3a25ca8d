// Conversions between numbers, and casts of pointers.
#include "compiler/spirv/reader.h"

enum { FROM_FLOAT = 1, FROM_SIGNED = 2, TO_FLOAT = 4, TO_SIGNED = 8, SATURATES = 16 };

const char *spv_rounding_suffix(Reader *r, uint32_t mode) {
    static const char *const suffixes[] = {[SpvFPRoundingModeRTE] = "_rte",
                                           [SpvFPRoundingModeRTZ] = "_rtz",
                                           [SpvFPRoundingModeRTP] = "_rtp",
                                           [SpvFPRoundingModeRTN] = "_rtn"};
    REQUIRE(r, mode < COUNT_OF(suffixes), "the rounding mode %u is unknown", mode);
    return suffixes[mode];
}

static LLVMValueRef convert_plainly(Reader *r, LLVMValueRef value, int how) {
    LLVMTypeRef type = r->type->llvm;
    switch (how & (FROM_FLOAT | TO_FLOAT)) {
    case FROM_FLOAT | TO_FLOAT: return LLVMBuildFPCast(r->builder, value, type, "");
    case FROM_FLOAT: return LLVMBuildCast(r->builder, how & TO_SIGNED ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    case TO_FLOAT: return LLVMBuildCast(r->builder, how & FROM_SIGNED ? LLVMSIToFP : LLVMUIToFP, value, type, "");
    default: return LLVMBuildIntCast2(r->builder, value, type, how & FROM_SIGNED, "");
    }
}

static HANDLER(read_convert) {
    int how = operation->variant;
    const Decorations *decorations = &r->result->decorations;
    spv_require_result(r, how & TO_FLOAT ? SpvOpTypeFloat : SpvOpTypeInt);
    SpvValue value = spv_lanes_of(r, how & FROM_FLOAT ? SpvOpTypeFloat : SpvOpTypeInt);
    REQUIRE(r, spv_lanes(value.type) == spv_lanes(r->type), "the operand and the result differ in length");
    bool saturates = how & SATURATES || (decorations->flags & DECORATED_SATURATED && !(how & TO_FLOAT));
    bool rounds = decorations->flags & DECORATED_ROUNDING && how & (FROM_FLOAT | TO_FLOAT);
    if (!saturates && !rounds) return convert_plainly(r, value.llvm, how);
    const char *rounding = rounds ? spv_rounding_suffix(r, decorations->rounding) : "";
    Call call = spv_begin_call(r, arena_printf(&r->arena, "convert_%s%s%s", spv_type_name(r, r->type, how & TO_SIGNED),
                                               saturates ? "_sat" : "", rounding));
    spv_pass(r, &call, value, how & FROM_SIGNED);
    return spv_finish_call(r, &call, r->type->llvm);
}

static bool is_pointer(const SpvType *type) { return LLVMGetTypeKind(type->llvm) == LLVMPointerTypeKind; }

static SpvValue read_pointer(Reader *r) {
    SpvValue value = spv_value(r);
    REQUIRE(r, is_pointer(value.type), "the operand must be a pointer");
    return value;
}

static HANDLER(read_pointer_to_integer) {
    REQUIRE(r, r->type->op == SpvOpTypeInt, "the result must be an integer");
    return LLVMBuildPtrToInt(r->builder, read_pointer(r).llvm, r->type->llvm, "");
}

static HANDLER(read_integer_to_pointer) {
    REQUIRE(r, is_pointer(r->type), "the result must be a pointer");
    return LLVMBuildIntToPtr(r->builder, spv_value_of(r, SpvOpTypeInt).llvm, r->type->llvm, "");
}

static HANDLER(read_pointer_cast) {
    REQUIRE(r, is_pointer(r->type), "the result must be a pointer");
    SpvValue pointer = read_pointer(r);
    r->result->value.packed = pointer.packed;
    return LLVMBuildPointerCast(r->builder, pointer.llvm, r->type->llvm, "");
}

static HANDLER(read_checked_pointer_cast) {
    static const char *const functions[] = {
        [SPACE_PRIVATE] = "__to_private", [SPACE_GLOBAL] = "__to_global", [SPACE_LOCAL] = "__to_local"};
    unsigned space = is_pointer(r->type) ? spv_space(r->type) : SPACE_GENERIC;
    REQUIRE(r, space < COUNT_OF(functions) && functions[space], "the result has the wrong storage class");
    LLVMValueRef pointer = spv_generic_pointer(r);
    return spv_call_plain(r, functions[space], r->type->llvm, &pointer, 1);
}

// OpenCL C's fence flags for local and global memory, shifted, are the matching bits of SPIR-V's memory semantics.
static HANDLER(read_pointer_semantics) {
    LLVMValueRef flags = spv_call_pattern(r, "get_fence", "j:G");
    return LLVMBuildShl(r->builder, flags, spv_int32(r, SpvMemorySemanticsWorkgroupMemoryShift), "");
}

static unsigned bits_of(const SpvType *type) {
    return is_pointer(type) ? 64 : spv_lanes(type) * spv_scalar(type)->bits;
}

static HANDLER(read_bitcast) {
    const SpvType *from = spv_peek(r)->value.type;
    if (from && is_pointer(from) && is_pointer(r->type)) return read_pointer_cast(r, operation);
    SpvValue value = spv_value(r);
    if (value.type->llvm == r->type->llvm) return value.llvm;
    REQUIRE(r, bits_of(r->type) && bits_of(r->type) == bits_of(value.type),
            "the operand and the result differ in size");
    if (is_pointer(value.type)) value.llvm = LLVMBuildPtrToInt(r->builder, value.llvm, r->int64->llvm, "");
    if (!is_pointer(r->type)) return LLVMBuildBitCast(r->builder, value.llvm, r->type->llvm, "");
    return LLVMBuildIntToPtr(r->builder, LLVMBuildBitCast(r->builder, value.llvm, r->int64->llvm, ""), r->type->llvm,
                             "");
}

static const Operation conversions[] = {
    VARIANT(UConvert, read_convert, 0),
    VARIANT(SConvert, read_convert, FROM_SIGNED | TO_SIGNED),
    VARIANT(FConvert, read_convert, FROM_FLOAT | TO_FLOAT),
    VARIANT(ConvertFToU, read_convert, FROM_FLOAT),
    VARIANT(ConvertFToS, read_convert, FROM_FLOAT | TO_SIGNED),
    VARIANT(ConvertUToF, read_convert, TO_FLOAT),
    VARIANT(ConvertSToF, read_convert, FROM_SIGNED | TO_FLOAT),
    VARIANT(SatConvertSToU, read_convert, FROM_SIGNED | SATURATES),
    VARIANT(SatConvertUToS, read_convert, TO_SIGNED | SATURATES),
    ROW(ConvertPtrToU, read_pointer_to_integer),
    ROW(ConvertUToPtr, read_integer_to_pointer),
    ROW(PtrCastToGeneric, read_pointer_cast),
    ROW(GenericCastToPtr, read_pointer_cast),
    ROW(GenericCastToPtrExplicit, read_checked_pointer_cast),
    ROW(GenericPtrMemSemantics, read_pointer_semantics),
    ROW(Bitcast, read_bitcast),
};
const Operations spv_conversions = {conversions, COUNT_OF(conversions)};
