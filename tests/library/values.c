#include "library/values.h"

#include "util/bytes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const Scalar scalars[SCALAR_COUNT] = {
    {"char", 8, true, 0, 0},      {"uchar", 8, false, 0, 0},      {"short", 16, true, 0, 0},
    {"ushort", 16, false, 0, 0},  {"int", 32, true, 0, 0},        {"uint", 32, false, 0, 0},
    {"long", 64, true, 0, 0},     {"ulong", 64, false, 0, 0},     {"half", 16, true, 11, 16},
    {"float", 32, true, 24, 128}, {"double", 64, true, 53, 1024},
};

const char *const rounding_suffixes[ROUNDING_COUNT] = {"_rte", "_rtz", "_rtp", "_rtn"};

static uint64_t low_bits(uint64_t value, unsigned count) { return value & UINT64_MAX >> (64 - count); }

Real decode(const Scalar *type, uint64_t bits) {
    bits = low_bits(bits, type->bits);
    bool negative = type->is_signed && bits >> (type->bits - 1);
    if (!type->precision) return negative ? (Real)bits - ldexpl(1, type->bits) : (Real)bits;
    int fraction_bits = type->precision - 1, exponent = low_bits(bits, type->bits - 1) >> fraction_bits;
    uint64_t fraction = low_bits(bits, fraction_bits), leading = (uint64_t)(exponent != 0) << fraction_bits;
    Real size = ldexpl(leading | fraction, (exponent ? exponent : 1) - type->max_exponent + 1 - fraction_bits);
    if (exponent == 2 * type->max_exponent - 1) size = fraction ? NAN : INFINITY;
    return copysignl(size, negative ? -1 : 1);
}

Real highest(const Scalar *type) {
    if (type->precision) return ldexpl(1 - ldexpl(1, -type->precision), type->max_exponent);
    return ldexpl(1, type->bits - type->is_signed) - 1;
}

Real lowest(const Scalar *type) { return type->precision ? -highest(type) : type->is_signed ? -highest(type) - 1 : 0; }

// The exponent of the last place of a finite value.
static int last_place(const Scalar *type, Real value) {
    int least = 2 - type->max_exponent;
    return (value != 0 && ilogbl(value) > least ? ilogbl(value) : least) - type->precision + 1;
}

Real round_to(const Scalar *type, Real value, Rounding rounding) {
    Real (*const to_integer[])(Real) = {rintl, truncl, ceill, floorl};
    if (!type->precision)
        return isnan(value) ? 0 : fminl(fmaxl(to_integer[rounding](value), lowest(type)), highest(type));
    if (!isfinite(value)) return value;
    int place = last_place(type, value);
    Real rounded = ldexpl(to_integer[rounding](ldexpl(value, -place)), place);
    if (fabsl(rounded) <= highest(type)) return rounded;
    return copysignl(rounding == TO_EVEN || rounding == (value > 0 ? UPWARD : DOWNWARD) ? INFINITY : highest(type),
                     value);
}

uint64_t encode(const Scalar *type, Real value) {
    value = round_to(type, value, TO_EVEN);
    if (!type->precision) return low_bits(value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, type->bits);
    uint64_t sign = (uint64_t)!!signbit(value) << (type->bits - 1), unit = UINT64_C(1) << (type->precision - 1);
    if (!isfinite(value)) return sign | (2 * type->max_exponent - 1) * unit | (isnan(value) ? unit / 2 : 0);
    int place = last_place(type, value);
    return sign | ((place - last_place(type, 0)) * unit + (uint64_t)ldexpl(fabsl(value), -place));
}

uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state ^ state >> 32) * 0x9e3779b97f4a7c15;
}

// A power of two at which some type ends, or a neighbour of one, or a half-way case.
static uint64_t random_operand(const Scalar *type) {
    static const int powers[] = {-150, -149, -126, -25, -24, -14, -1, 0,  1,  7,  8,
                                 11,   15,   16,   24,  31,  32,  53, 63, 64, 128};
    uint64_t choice = random_bits() >> 32;
    if (choice % 4 == 0) return low_bits(random_bits(), type->bits);
    Real value = ldexpl(choice & 4 ? 1 : -1, powers[(choice >> 16) % COUNT_OF(powers)]);
    if (choice % 4 == 1) value = ((int)(choice >> 8 & 1023) - 512) * 0.5L;
    if (choice % 4 == 2) value *= 1 + ldexpl(choice >> 8 & 3, -scalars[HALF + (choice >> 10) % 3].precision);
    return low_bits(encode(type, value) + (choice >> 3) % 3 - 1, type->bits);
}

Evaluation *new_evaluation(const Scalar *type, unsigned width) {
    static Evaluation evaluation;
    arena_free(&evaluation.arena);
    evaluation.type = type;
    evaluation.width = width;
    evaluation.count = 0;
    const Real edges[] = {0, -0.0L, 1, -1, lowest(type), highest(type), INFINITY, NAN};
    for (unsigned which = 0; which < 3; which++)
        for (unsigned i = 0; i < CASES; i++)
            evaluation.operands[which][i] = i < 512 ? encode(type, edges[i >> 3 * which & 7]) : random_operand(type);
    return &evaluation;
}

unsigned add_expression(Evaluation *evaluation, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    assert_true(evaluation->count < MAX_EXPRESSIONS);
    evaluation->expressions[evaluation->count] = arena_printf(&evaluation->arena, "%s", text);
    return evaluation->count++;
}

void run_kernel(const char *source, size_t global_size, size_t local_size, const void *in, size_t in_size, void *out,
                size_t out_size) {
    cl_kernel kernel = build_kernel(source, "-cl-std=CL3.0");
    cl_mem input = new_buffer(in_size, in), output = new_buffer(out_size, out);
    SET_ARG(kernel, 0, input);
    SET_ARG(kernel, 1, output);
    launch(kernel, global_size, local_size);
    read_buffer(output, out_size, out);
    assert_ok(clReleaseMemObject(input));
    assert_ok(clReleaseMemObject(output));
    assert_ok(clReleaseKernel(kernel));
}

static void write_prelude(Bytes *source, const Evaluation *evaluation) {
    const char *type = evaluation->type->name;
    char width[4] = "";
    if (evaluation->width > 1) snprintf(width, sizeof width, "%u", evaluation->width);
    bytes_printf(source, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef %s T; typedef %s%s TN;\n", type, type,
                 width);
    bytes_printf(source, "#define JOIN(a, b, c) a##b##c\n#define CONVERT(t, s, x) JOIN(convert_##t, %s, s)(x)\n",
                 width);
    bytes_printf(source, "#define AS(t, x) JOIN(as_, t, %s)(x)\n", width);
    bytes_printf(source, "#define AT(v, j) (v)%s\n", *width ? "[j]" : "");
    for (const Scalar *scalar = scalars; scalar < scalars + SCALAR_COUNT; scalar++)
        bytes_printf(source,
                     "static void __attribute__((overloadable)) put(global ulong *p, %s x) { *(global %s *)p = x; }\n",
                     scalar->name, scalar->name);
}

void evaluate(Evaluation *evaluation) {
    unsigned width = evaluation->width;
    Bytes source = {0};
    write_prelude(&source, evaluation);
    bytes_printf(&source, "kernel void k(global ulong *in, global ulong *out) {\nTN a, b, c;\n");
    bytes_printf(&source, "in += get_global_id(0) * %u; out += get_global_id(0) * %u;\n", width, width);
    for (unsigned i = 0; i < 3 * width; i++)
        bytes_printf(&source, "AT(%c, %u) = *(global T *)&in[%u];\n", 'a' + i / width, i % width,
                     i / width * CASES + i % width);
    for (unsigned e = 0; e < evaluation->count; e++) {
        bytes_printf(&source, "__auto_type r%u = %s;\n", e, evaluation->expressions[e]);
        for (unsigned j = 0; j < width; j++)
            bytes_printf(&source, "put(out + %u, AT(r%u, %u));\n", e * CASES + j, e, j);
    }
    bytes_printf(&source, "}\n");
    size_t size = evaluation->count * sizeof evaluation->results[0];
    memset(evaluation->results, 0, size);
    run_kernel(source.data, CASES / width, 0, evaluation->operands, sizeof evaluation->operands, evaluation->results,
               size);
    bytes_free(&source);
}

Real operand(const Evaluation *evaluation, unsigned which, unsigned index) {
    return decode(evaluation->type, evaluation->operands[which][index]);
}

void expect_near(const Evaluation *evaluation, unsigned expression, unsigned index, const Scalar *type, Real expected,
                 Real tolerance) {
    Real actual = decode(type, evaluation->results[expression][index]);
    bool same_sign = !type->precision || tolerance > 0 || !signbit(actual) == !signbit(expected);
    if (isnan(expected) ? isnan(actual) : same_sign && (actual == expected || fabsl(actual - expected) <= tolerance))
        return;
    fail_msg("%s of %s%u (%La, %La, %La) is %La, not %La", evaluation->expressions[expression], evaluation->type->name,
             evaluation->width, operand(evaluation, 0, index), operand(evaluation, 1, index),
             operand(evaluation, 2, index), actual, expected);
}

void expect_exact(const Evaluation *evaluation, unsigned expression, unsigned index, const Scalar *type,
                  Real expected) {
    expect_near(evaluation, expression, index, type, expected, 0);
}
