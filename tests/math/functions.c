#include "math/functions.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define UNARY(name) static int name(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode)
#define BINARY(name) static int name(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode)

UNARY(reciprocal) { return mpfr_ui_div(result, 1, x, mode); }

// MPFR drops the sign of -0.
UNARY(reciprocal_sqrt) { return mpfr_zero_p(x) ? reciprocal(result, x, mode) : mpfr_rec_sqrt(result, x, mode); }

UNARY(log_gamma) {
    int sign;
    return mpfr_lgamma(result, &sign, x, mode);
}

UNARY(gamma_sign) {
    int sign = 1;
    if (mpfr_number_p(x)) mpfr_lgamma(result, &sign, x, mode);
    return mpfr_set_si(result, (mpfr_integer_p(x) || mpfr_inf_p(x)) && mpfr_sgn(x) <= 0 ? 0 : sign, mode);
}

UNARY(exponent) { return mpfr_set_d(result, logb(mpfr_get_d(x, mode)), mode); }

UNARY(integer_exponent) {
    if (mpfr_regular_p(x)) return exponent(result, x, mode);
    return mpfr_set_si(result, mpfr_zero_p(x) ? INT_MIN : INT_MAX, mode);
}

UNARY(frexp_exponent) { return mpfr_set_si(result, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, mode); }
UNARY(frexp_fraction) { return mpfr_mul_2si(result, x, mpfr_regular_p(x) ? -mpfr_get_exp(x) : 0, mode); }

UNARY(modf_fraction) {
    if (!mpfr_inf_p(x)) return mpfr_frac(result, x, mode);
    mpfr_set_zero(result, mpfr_sgn(x));
    return 0;
}

UNARY(above_floor) {
    if (!mpfr_regular_p(x)) return modf_fraction(result, x, mode);
    mpfr_floor(result, x);
    return mpfr_sub(result, x, result, mode);
}

BINARY(larger_magnitude) {
    int order = mpfr_cmpabs(x, y);
    return order == 0 ? mpfr_max(result, x, y, mode) : mpfr_set(result, order > 0 ? x : y, mode);
}

BINARY(smaller_magnitude) {
    int order = mpfr_cmpabs(x, y);
    return order == 0 ? mpfr_min(result, x, y, mode) : mpfr_set(result, order < 0 ? x : y, mode);
}

BINARY(quotient_bits) {
    long quotient = 0;
    mpfr_remquo(result, &quotient, x, y, mode);
    return mpfr_set_si(result, mpfr_nan_p(result) ? 0 : quotient % 128, mode);
}

// MPFR's own powr(1, NaN) is 1.
BINARY(real_power) { return mpfr_nan_p(y) ? mpfr_set(result, y, mode) : mpfr_powr(result, x, y, mode); }

#define POWER(name, of_xy, y)                                                                                          \
    UNARY(name) {                                                                                                      \
        MPFR_DECL_INIT(exponent, 8);                                                                                   \
        mpfr_set_d(exponent, y, mode);                                                                                 \
        return of_xy(result, x, exponent, mode);                                                                       \
    }
POWER(fifth_power, mpfr_pow, 5)
POWER(power_11_5, mpfr_pow, 11.5)
POWER(power_minus_5, mpfr_pow, -5)
POWER(power_minus_5_5, mpfr_pow, -5.5)
POWER(power_2_375, mpfr_pow, 2.375)
POWER(real_cube, real_power, 3)

#define ULP(for_half, for_others) {for_half, for_others, for_others}
#define FLOAT_ULP(bound) {ABSENT, bound, ABSENT}
#define WITHIN(from, to) .low = (from), .high = (to)

// The half_ forms may flush denormals, in arguments and in results.
#define HALF_FORM(bound) FLOAT_ULP(bound), .absolute = FLT_MIN

const Function functions[] = {
    {"acos(x)", ULP(2, 4), .of_x = mpfr_acos},
    {"acosh(x)", ULP(2, 4), .of_x = mpfr_acosh},
    {"acospi(x)", ULP(2, 5), .of_x = mpfr_acospi},
    {"asin(x)", ULP(2, 4), .of_x = mpfr_asin},
    {"asinh(x)", ULP(2, 4), .of_x = mpfr_asinh},
    {"asinpi(x)", ULP(2, 5), .of_x = mpfr_asinpi},
    {"atan(x)", ULP(2, 5), .of_x = mpfr_atan},
    {"atanh(x)", ULP(2, 5), .of_x = mpfr_atanh},
    {"atanpi(x)", ULP(2, 5), .of_x = mpfr_atanpi},
    {"atan2(x, y)", ULP(2, 6), .of_xy = mpfr_atan2},
    {"atan2pi(x, y)", ULP(2, 6), .of_xy = mpfr_atan2pi},
    {"cbrt(x)", ULP(2, 2), .of_x = mpfr_cbrt},
    {"cos(x)", ULP(2, 4), .of_x = mpfr_cos},
    {"cosh(x)", ULP(2, 4), .of_x = mpfr_cosh},
    {"cospi(x)", ULP(2, 4), .of_x = mpfr_cospi},
    {"erf(x)", ULP(4, 16), .of_x = mpfr_erf},
    {"erfc(x)", ULP(4, 16), .of_x = mpfr_erfc},
    {"exp(x)", ULP(2, 3), .of_x = mpfr_exp},
    {"exp2(x)", ULP(2, 3), .of_x = mpfr_exp2},
    {"exp10(x)", ULP(2, 3), .of_x = mpfr_exp10},
    {"expm1(x)", ULP(2, 3), .of_x = mpfr_expm1},
    {"hypot(x, y)", ULP(2, 4), .of_xy = mpfr_hypot},
    {"log(x)", ULP(2, 3), .of_x = mpfr_log},
    {"log2(x)", ULP(2, 3), .of_x = mpfr_log2},
    {"log10(x)", ULP(2, 3), .of_x = mpfr_log10},
    {"log1p(x)", ULP(2, 2), .of_x = mpfr_log1p},
    {"pow(x, y)", ULP(4, 16), .of_xy = mpfr_pow},
    {"pown(x, n)", ULP(4, 16), .of_xn = mpfr_pow_si},
    {"powr(x, y)", ULP(4, 16), .of_xy = real_power},
    {"rootn(x, n)", ULP(4, 16), .of_xn = mpfr_rootn_si},
    {"rsqrt(x)", ULP(1, 2), .of_x = reciprocal_sqrt},
    {"sin(x)", ULP(2, 4), .of_x = mpfr_sin},
    {"sincos(x, &t)", ULP(2, 4), .of_x = mpfr_sin},
    {"sincos(x, &t), t", ULP(2, 4), .of_x = mpfr_cos},
    {"sinh(x)", ULP(2, 4), .of_x = mpfr_sinh},
    {"sinpi(x)", ULP(2, 4), .of_x = mpfr_sinpi},
    {"tan(x)", ULP(2, 5), .of_x = mpfr_tan},
    {"tanh(x)", ULP(2, 5), .of_x = mpfr_tanh},
    {"tanpi(x)", ULP(2, 6), .of_x = mpfr_tanpi},
    {"tgamma(x)", ULP(4, 16), .of_x = mpfr_gamma},

    // Constant exponents take another path.
    {"pow(x, (T)11.5)", ULP(4, 16), .of_x = power_11_5},
    {"pow(x, (T)-5.5)", ULP(4, 16), .of_x = power_minus_5_5},
    {"pow(x, (T)2.375)", ULP(4, 16), .of_x = power_2_375},
    {"pown(x, -5)", ULP(4, 16), .of_x = power_minus_5},
    {"powr(x, (T)3)", ULP(4, 16), .of_x = real_cube},

    // The specification sets no bound here. The absolute one serves the zeros below -2.
    {"lgamma(x)", ULP(2, 16), .of_x = log_gamma, .absolute = 1e-14},
    {"lgamma_r(x, &i), i", ULP(EXACT, EXACT), .of_x = gamma_sign},

    {"ceil(x)", ULP(EXACT, EXACT), .of_x = mpfr_rint_ceil},
    {"copysign(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_copysign},
    {"fabs(x)", ULP(EXACT, EXACT), .of_x = mpfr_abs},
    {"fdim(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_dim},
    {"floor(x)", ULP(EXACT, EXACT), .of_x = mpfr_rint_floor},
    {"fma(x, y, z)", ULP(EXACT, EXACT), .of_xyz = mpfr_fma},
    {"fmax(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_max, .either_zero = true},
    {"fmin(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_min, .either_zero = true},
    {"fmod(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_fmod},
    {"fract(x, &t)", ULP(1, 1), .of_x = above_floor}, // it rounds down where it would reach 1
    {"fract(x, &t), t", ULP(EXACT, EXACT), .of_x = mpfr_rint_floor},
    {"frexp(x, &i)", ULP(EXACT, EXACT), .of_x = frexp_fraction},
    {"frexp(x, &i), i", ULP(EXACT, EXACT), .of_x = frexp_exponent},
    {"ilogb(x)", ULP(EXACT, EXACT), .of_x = integer_exponent},
    {"ldexp(x, n)", ULP(EXACT, EXACT), .of_xn = mpfr_mul_2si},
    {"logb(x)", ULP(EXACT, EXACT), .of_x = exponent},
    {"maxmag(x, y)", ULP(EXACT, EXACT), .of_xy = larger_magnitude, .either_zero = true},
    {"minmag(x, y)", ULP(EXACT, EXACT), .of_xy = smaller_magnitude, .either_zero = true},
    {"modf(x, &t)", ULP(EXACT, EXACT), .of_x = modf_fraction},
    {"modf(x, &t), t", ULP(EXACT, EXACT), .of_x = mpfr_rint_trunc},
    {"remainder(x, y)", ULP(EXACT, EXACT), .of_xy = mpfr_remainder},
    {"remquo(x, y, &i), i", ULP(EXACT, EXACT), .of_xy = quotient_bits},
    {"rint(x)", ULP(EXACT, EXACT), .of_x = mpfr_rint_roundeven},
    {"round(x)", ULP(EXACT, EXACT), .of_x = mpfr_rint_round},
    {"sqrt(x)", ULP(EXACT, EXACT), .of_x = mpfr_sqrt},
    {"trunc(x)", ULP(EXACT, EXACT), .of_x = mpfr_rint_trunc},

    // From here on the bounds are Weft's own, and within the specification's where it has one.
    {"half_cos(x)", HALF_FORM(4), .of_x = mpfr_cos, WITHIN(-0x1p16, 0x1p16)},
    {"half_divide(x, y)", HALF_FORM(4), .of_xy = mpfr_div},
    {"half_exp(x)", HALF_FORM(128), .of_x = mpfr_exp},
    {"half_exp2(x)", HALF_FORM(4), .of_x = mpfr_exp2},
    {"half_exp10(x)", HALF_FORM(128), .of_x = mpfr_exp10},
    {"half_log(x)", HALF_FORM(16), .of_x = mpfr_log},
    {"half_log2(x)", HALF_FORM(16), .of_x = mpfr_log2},
    {"half_log10(x)", HALF_FORM(16), .of_x = mpfr_log10},
    {"half_powr(x, y)", HALF_FORM(1024), .of_xy = real_power},
    {"half_recip(x)", HALF_FORM(4), .of_x = reciprocal},
    {"half_rsqrt(x)", HALF_FORM(4), .of_x = reciprocal_sqrt, WITHIN(FLT_MIN, FLT_MAX)},
    {"half_sin(x)", HALF_FORM(4), .of_x = mpfr_sin, WITHIN(-0x1p16, 0x1p16)},
    {"half_sqrt(x)", HALF_FORM(4), .of_x = mpfr_sqrt},
    {"half_tan(x)", HALF_FORM(4), .of_x = mpfr_tan, WITHIN(-0x1p16, 0x1p16)},

    {"native_cos(x)", FLOAT_ULP(1), .of_x = mpfr_cos, .absolute = 2e-6, WITHIN(-7, 7)},
    {"native_cos(x)", FLOAT_ULP(1), .of_x = mpfr_cos, .absolute = 4.1e-7, WITHIN(-3.15, 3.15)},
    {"native_divide(x, y)", FLOAT_ULP(2), .of_xy = mpfr_div, WITHIN(0x1p-62, 0x1p62)},
    {"native_exp(x)", FLOAT_ULP(16), .of_x = mpfr_exp, WITHIN(-10, 10)},
    {"native_exp2(x)", FLOAT_ULP(3), .of_x = mpfr_exp2},
    {"native_exp10(x)", FLOAT_ULP(16), .of_x = mpfr_exp10, WITHIN(-4, 4)},
    {"native_log(x)", FLOAT_ULP(3), .of_x = mpfr_log, .absolute = 0x1p-23, WITHIN(0, FLT_MAX)},
    {"native_log2(x)", FLOAT_ULP(3), .of_x = mpfr_log2, .absolute = 0x1p-22, WITHIN(0, FLT_MAX)},
    {"native_log10(x)", FLOAT_ULP(4), .of_x = mpfr_log10, .absolute = 0x1p-23, WITHIN(0, FLT_MAX)},
    {"native_powr(x, y)", FLOAT_ULP(64), .of_xy = real_power, WITHIN(0x1p-4, 8)},
    {"native_recip(x)", FLOAT_ULP(1), .of_x = reciprocal, WITHIN(FLT_MIN, 0x1p125)},
    {"native_rsqrt(x)", FLOAT_ULP(2), .of_x = reciprocal_sqrt, WITHIN(FLT_MIN, FLT_MAX)},
    {"native_sin(x)", FLOAT_ULP(1), .of_x = mpfr_sin, .absolute = 2e-6, WITHIN(-7, 7)},
    {"native_sin(x)", FLOAT_ULP(1), .of_x = mpfr_sin, .absolute = 3.5e-7, WITHIN(-3.15, 3.15)},
    {"native_sqrt(x)", FLOAT_ULP(1), .of_x = mpfr_sqrt},
    {"native_tan(x)", FLOAT_ULP(16), .of_x = mpfr_tan, WITHIN(-100, 100)},

    {"exp(x)", FLOAT_ULP(16), .of_x = mpfr_exp, .relaxed = true, WITHIN(-10, 10)},
    {"pow(x, y)", FLOAT_ULP(64), .of_xy = mpfr_pow, .relaxed = true, WITHIN(0x1p-4, 8)},
    {"-pow(-x, 5.0f + (y < 0))", FLOAT_ULP(64), .of_x = fifth_power, .relaxed = true, WITHIN(0x1p-4, 8)},
    {"-rootn(-x, 3)", FLOAT_ULP(64), .of_x = mpfr_cbrt, .relaxed = true, WITHIN(0x1p-20, 0x1p20)},
    {"sincos(x, &t), t", FLOAT_ULP(1), .of_x = mpfr_cos, .relaxed = true, .absolute = 2e-6, WITHIN(-7, 7)},
};

const size_t function_count = sizeof functions / sizeof *functions;

bool is_selected(const Function *function, char **prefixes) {
    for (char **prefix = prefixes; *prefix; prefix++)
        if (strncmp(function->call, *prefix, strlen(*prefix)) == 0) return true;
    return !*prefixes;
}
