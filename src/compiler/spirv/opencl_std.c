// Extended instructions. Those of OpenCL.std are OpenCL C's built-in functions.
#include "compiler/spirv/reader.h"

#include <ctype.h>
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum { HALVES = 1, ROUNDS = 2 };

static HANDLER(read_function) {
    char *name = arena_printf(&r->arena, "%s", operation->name);
    name[0] = (char)tolower((unsigned char)name[0]);
    return spv_relax(r, spv_call_pattern(r, name, operation->pattern));
}

static HANDLER(read_unchanged) { return spv_lanes_of(r, SpvOpTypeInt).llvm; }

// The high half is signed or not, and the low half is unsigned; the bits are the same.
static HANDLER(read_upsample) { return spv_call_pattern(r, "upsample", "w:uu"); }

static void pass_place(Reader *r, Call *call, const SpvType *data, int how) {
    const SpvType *scalar = spv_scalar(data);
    REQUIRE(r, scalar->op == SpvOpTypeFloat || (scalar->op == SpvOpTypeInt && !(how & HALVES)),
            "the data have the wrong type");
    spv_pass(r, call, spv_pair(r->int64, spv_resized(r, r->int64)), false);
    ParamType element = how & HALVES ? (ParamType){.kind = TYPE_HALF} : spv_param_type(r, scalar, false);
    spv_pass_pointer(call, spv_value_of(r, SpvOpTypePointer).llvm, element);
}

// Only the aligned forms of three halves differ from the unaligned ones, and there is no aligned form of one.
static const char *transfer_name(Reader *r, const Operation *operation, const SpvType *data, const char *rounding) {
    const char *name = operation->pattern && data->op != SpvOpTypeVector ? operation->pattern : operation->name;
    REQUIRE(r, operation->variant & HALVES || data->op == SpvOpTypeVector, "the data must be a vector");
    return arena_printf(&r->arena, "%s%s%s", name, spv_width_suffix(r, data), rounding);
}

static HANDLER(read_load) {
    REQUIRE(r, !(operation->variant & HALVES) || spv_scalar(r->type)->bits == 32, "the result must hold floats");
    Call call = spv_begin_call(r, transfer_name(r, operation, r->type, ""));
    pass_place(r, &call, r->type, operation->variant);
    return spv_finish_call(r, &call, r->type->llvm);
}

static HANDLER(read_store) {
    SpvValue data = spv_value(r);
    const char *rounding = operation->variant & ROUNDS ? spv_rounding_suffix(r, r->words[r->end - 1]) : "";
    Call call = spv_begin_call(r, transfer_name(r, operation, data.type, rounding));
    spv_pass(r, &call, data, false);
    pass_place(r, &call, data.type, operation->variant);
    return spv_finish_call(r, &call, LLVMVoidTypeInContext(r->context));
}

static HANDLER(read_shuffle) {
    Call call = spv_begin_call(r, operation->name);
    SpvValue first = spv_value_of(r, SpvOpTypeVector);
    spv_pass(r, &call, first, false);
    if (operation->opcode == OpenCLstd_Shuffle2)
        spv_pass(r, &call, spv_pair(first.type, spv_typed(r, first.type)), false);
    SpvValue mask = spv_lanes_of(r, SpvOpTypeInt);
    REQUIRE(r, spv_scalar(mask.type)->bits == first.type->element->bits, "the mask has the wrong type");
    spv_pass(r, &call, mask, false);
    return spv_finish_call(r, &call, spv_vector_type(r, first.type->element, spv_lanes(mask.type))->llvm);
}

static HANDLER(read_printf) {
    LLVMTypeRef format = LLVMPointerTypeInContext(r->context, SPACE_CONSTANT);
    LLVMValueRef *arguments = NEW(&r->arena, LLVMValueRef, r->end - r->cursor + 1);
    unsigned count = 0;
    arguments[count++] = LLVMBuildPointerCast(r->builder, spv_value_of(r, SpvOpTypePointer).llvm, format, "");
    while (spv_more(r)) {
        SpvValue value = spv_value(r);
        REQUIRE(r, spv_scalar(value.type)->bits || value.type->op == SpvOpTypePointer, "an argument cannot be printed");
        if (value.type->op == SpvOpTypeFloat)
            value.llvm = LLVMBuildFPCast(r->builder, value.llvm, LLVMDoubleTypeInContext(r->context), "");
        else if (value.type->bits && value.type->bits < 32)
            value.llvm = LLVMBuildZExt(r->builder, value.llvm, r->int32->llvm, "");
        arguments[count++] = value.llvm;
    }
    return spv_call_symbol(r, "printf", LLVMFunctionType(r->int32->llvm, &format, 1, true), arguments, count);
}

#define NAMED(op, name, pattern) [OpenCLstd_##op] = {OpenCLstd_##op, read_function, 0, name, pattern}
#define SAME(op, pattern) NAMED(op, #op, pattern)
#define UNARY(op) SAME(op, "T:f")
#define BINARY(op) SAME(op, "T:ff")
#define INTEGER(op, signed_pattern, unsigned_pattern)                                                                  \
    NAMED(S##op, #op, signed_pattern), NAMED(U##op, #op, unsigned_pattern)
#define SPECIAL(op, handler, how, name, scalar_name)                                                                   \
    [OpenCLstd_##op] = {OpenCLstd_##op, handler, how, name, scalar_name}
#define PLAIN(op, handler) SPECIAL(op, handler, 0, NULL, NULL)

// clang-format off
static const Operation functions[] = {
    UNARY(Acos), UNARY(Acosh), UNARY(Acospi), UNARY(Asin), UNARY(Asinh), UNARY(Asinpi), UNARY(Atan), UNARY(Atanh),
    UNARY(Atanpi), UNARY(Cbrt), UNARY(Ceil), UNARY(Cos), UNARY(Cosh), UNARY(Cospi), UNARY(Erfc), UNARY(Erf),
    UNARY(Exp), UNARY(Exp2), UNARY(Exp10), UNARY(Expm1), UNARY(Fabs), UNARY(Floor), UNARY(Lgamma), UNARY(Log),
    UNARY(Log2), UNARY(Log10), UNARY(Log1p), UNARY(Logb), UNARY(Rint), UNARY(Round), UNARY(Rsqrt), UNARY(Sin),
    UNARY(Sinh), UNARY(Sinpi), UNARY(Sqrt), UNARY(Tan), UNARY(Tanh), UNARY(Tanpi), UNARY(Tgamma), UNARY(Trunc),
    BINARY(Atan2), BINARY(Atan2pi), BINARY(Copysign), BINARY(Fdim), BINARY(Fmax), BINARY(Fmin), BINARY(Fmod),
    BINARY(Hypot), BINARY(Maxmag), BINARY(Minmag), BINARY(Nextafter), BINARY(Pow), BINARY(Powr), BINARY(Remainder),
    SAME(Fma, "T:fff"), SAME(Mad, "T:fff"), SAME(Fract, "T:fp"), SAME(Modf, "T:fp"), SAME(Sincos, "T:fp"),
    SAME(Frexp, "T:fq"), SAME(Lgamma_r, "T:fq"), SAME(Remquo, "T:ffq"), SAME(Ilogb, "n:f"), SAME(Ldexp, "T:fn"),
    SAME(Pown, "T:fn"), SAME(Rootn, "T:fn"), SAME(Nan, "F:u"),

    UNARY(Half_cos), UNARY(Half_exp), UNARY(Half_exp2), UNARY(Half_exp10), UNARY(Half_log), UNARY(Half_log2),
    UNARY(Half_log10), UNARY(Half_recip), UNARY(Half_rsqrt), UNARY(Half_sin), UNARY(Half_sqrt), UNARY(Half_tan),
    BINARY(Half_divide), BINARY(Half_powr),
    UNARY(Native_cos), UNARY(Native_exp), UNARY(Native_exp2), UNARY(Native_exp10), UNARY(Native_log),
    UNARY(Native_log2), UNARY(Native_log10), UNARY(Native_recip), UNARY(Native_rsqrt), UNARY(Native_sin),
    UNARY(Native_sqrt), UNARY(Native_tan), BINARY(Native_divide), BINARY(Native_powr),

    NAMED(SAbs, "abs", "T:s"), PLAIN(UAbs, read_unchanged), INTEGER(Abs_diff, "T:ss", "T:uu"),
    INTEGER(Add_sat, "T:ss", "T:uu"), INTEGER(Sub_sat, "T:ss", "T:uu"), INTEGER(Hadd, "T:ss", "T:uu"),
    INTEGER(Rhadd, "T:ss", "T:uu"), INTEGER(Max, "T:ss", "T:uu"), INTEGER(Min, "T:ss", "T:uu"),
    INTEGER(Mul_hi, "T:ss", "T:uu"), INTEGER(Mul24, "T:ss", "T:uu"), INTEGER(Clamp, "T:sss", "T:uuu"),
    INTEGER(Mad_hi, "T:sss", "T:uuu"), INTEGER(Mad_sat, "T:sss", "T:uuu"), INTEGER(Mad24, "T:sss", "T:uuu"),
    SAME(Clz, "T:u"), SAME(Ctz, "T:u"), SAME(Popcount, "T:u"), SAME(Rotate, "T:uu"),
    PLAIN(S_Upsample, read_upsample), PLAIN(U_Upsample, read_upsample),

    NAMED(FClamp, "clamp", "T:fff"), NAMED(FMax_common, "max", "T:ff"), NAMED(FMin_common, "min", "T:ff"),
    UNARY(Degrees), UNARY(Radians), UNARY(Sign), BINARY(Step), SAME(Mix, "T:fff"), SAME(Smoothstep, "T:fff"),
    BINARY(Cross), UNARY(Normalize), UNARY(Fast_normalize), SAME(Length, "e:f"), SAME(Fast_length, "e:f"),
    SAME(Distance, "e:ff"), SAME(Fast_distance, "e:ff"), SAME(Bitselect, "T:ggg"), SAME(Select, "T:ggm"),

    SPECIAL(Vloadn, read_load, 0, "vload", NULL),
    SPECIAL(Vload_half, read_load, HALVES, "vload_half", NULL),
    SPECIAL(Vload_halfn, read_load, HALVES, "vload_half", NULL),
    SPECIAL(Vloada_halfn, read_load, HALVES, "vloada_half", "vload_half"),
    SPECIAL(Vstoren, read_store, 0, "vstore", NULL),
    SPECIAL(Vstore_half, read_store, HALVES, "vstore_half", NULL),
    SPECIAL(Vstore_halfn, read_store, HALVES, "vstore_half", NULL),
    SPECIAL(Vstorea_halfn, read_store, HALVES, "vstorea_half", "vstore_half"),
    SPECIAL(Vstore_half_r, read_store, HALVES | ROUNDS, "vstore_half", NULL),
    SPECIAL(Vstore_halfn_r, read_store, HALVES | ROUNDS, "vstore_half", NULL),
    SPECIAL(Vstorea_halfn_r, read_store, HALVES | ROUNDS, "vstorea_half", "vstore_half"),
    SPECIAL(Shuffle, read_shuffle, 0, "shuffle", NULL),
    SPECIAL(Shuffle2, read_shuffle, 0, "shuffle2", NULL),
    PLAIN(Printf, read_printf), PLAIN(Prefetch, spv_ignore),
};
// clang-format on

static bool has_no_effect(const char *set) {
    return !strncmp(set, "NonSemantic.", strlen("NonSemantic.")) || !strcmp(set, "OpenCL.DebugInfo.100") ||
           !strcmp(set, "DebugInfo") || !strcmp(set, "SPIRV.debug");
}

HANDLER(spv_read_extended) {
    const char *set = spv_defined(r, ID_INSTRUCTION_SET)->text;
    if (has_no_effect(set)) return spv_ignore(r, operation);
    REQUIRE(r, !strcmp(set, "OpenCL.std"), "the instruction set \"%.200s\" is not supported", set);
    REQUIRE(r, r->block, "OpenCL.std cannot be used outside a block");
    uint32_t number = spv_word(r);
    REQUIRE(r, number < COUNT_OF(functions) && functions[number].read, "OpenCL.std has no instruction %u", number);
    return functions[number].read(r, &functions[number]);
}
