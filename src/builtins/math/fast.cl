// The float forms that trade accuracy for speed. The relaxed_ forms serve -cl-fast-relaxed-math, and the native_ forms
// are the same. Both keep about 20 bits, but native_ division and rsqrt only 14. The half_ forms keep 10 or more.
#include "builtins/math/real.h"

#include "builtins/math/exp.h"
#include "builtins/math/pow.h"
#include "builtins/math/trig.h"

#define LOG2_10 R(M_LN10 / M_LN2)
#define LOG10_2 R(M_LN2 / M_LN10)

// With tables, the accurate logarithms are the fastest.
HELPER float fast_log2(float x) {
    if (HAS_STEPS) return log2(x);
    float e, f = decompose_centred(x, &e) - 1;
    return muladd(f, POLYNOMIAL(FAST_LOG2, f), e);
}

// x in turns, less the nearest integer. Its error grows with x, but it is always in range.
HELPER float reduce_turns(float x) {
    float turns = x * R(M_1_PI / 2);
    return turns - nearest(turns);
}

HELPER float fast_sin(float x) {
    float r = reduce_turns(x);
    return r * POLYNOMIAL(TURN_SIN, r * r);
}

HELPER float fast_cos(float x) {
    float r = reduce_turns(x);
    return muladd(r * r, POLYNOMIAL(TURN_COS, r * r), 1);
}

HELPER float fast_tan(float x) {
    float shifted = muladd(x, R(M_2_PI), ROUNDER), n = shifted - ROUNDER;
    return quadrant_tan(fused(n, -PI_REST / 2, fused(n, R(-M_PI_2), x)), bits_of(shifted) & 1);
}

HELPER float fast_powr(float x, float y) {
    if (is_simple_exponent(y)) return simple_power(x, y);
    return y == 0 ? 1 : base_two_exp(y * fast_log2(x));
}

HELPER float negate_odd_power(float result, float x, int n) { return flip_sign(result, bits_of(x) & (uint)n << 31); }

// Newton's step, for the estimates of 11 bits only. Zero and infinity make its factor NaN, and any positive number in
// its place keeps their exact estimates.
HELPER float corrected(float estimate, float factor) {
    return __weft_estimate_bits() == 14 ? estimate : estimate * (factor > 0.5f ? factor : 0.5f);
}

#define FAST(name, parameters, result)                                                                                 \
    BUILTIN float relaxed_##name parameters { return result; }                                                         \
    BUILTIN float native_##name parameters { return result; }

FAST(exp, (float x), base_two_exp((x)*M_LOG2E_F))
FAST(exp10, (float x), base_two_exp((x)*LOG2_10))
FAST(log, (float x), HAS_STEPS ? log(x) : fast_log2(x) * M_LN2_F)
FAST(log2, (float x), fast_log2(x))
FAST(sin, (float x), fast_sin(x))
FAST(cos, (float x), fast_cos(x))
FAST(tan, (float x), fast_tan(x))
FAST(powr, (float x, float y), fast_powr(x, y))

BUILTIN float relaxed_sincos(float x, float *cosine) {
    *cosine = fast_cos(x);
    return fast_sin(x);
}

BUILTIN float relaxed_pow(float x, float y) {
    if (is_simple_exponent(y)) return simple_power(x, y);
    // Every float past 2^24 is even.
    return negate_odd_power(fast_powr(magnitude(x), y), x, (int)(magnitude(y) < 0x1p24f ? y : 0));
}

BUILTIN float relaxed_rootn(float x, int n) {
    return negate_odd_power(base_two_exp(fast_log2(magnitude(x)) / (float)n), x, n);
}

BUILTIN float native_exp2(float x) { return base_two_exp(x); }
BUILTIN float native_log10(float x) { return fast_log2(x) * LOG10_2; }
BUILTIN float native_sqrt(float x) { return square_root(x); }

BUILTIN float native_recip(float x) {
    float y = __weft_reciprocal_estimate(x);
    return corrected(y, muladd(-x, y, 2));
}

BUILTIN float native_rsqrt(float x) {
    float y = __weft_rsqrt_estimate(x);
    return corrected(y, muladd(-0.5f * x * y, y, 1.5f));
}

BUILTIN float native_divide(float x, float y) { return x * native_recip(y); }

HELPER float rough_exp2(float x) {
    if (HAS_STEPS) return base_two_exp(x);
    float n, r = reduce_exp2(x, &n);
    return scale(WHOLE_EXP(ROUGH_EXP2, r), n);
}

BUILTIN float half_log2(float x) {
    float e, f = decompose_centred(x, &e) - 1;
    return x < 0 ? NAN : muladd(f, POLYNOMIAL(ROUGH_LOG2, f), e);
}

// Even past their domain, half_sin and half_cos must stay in [-1, 1]. Without tables, they clamp their result.
HELPER float tamed_angle(float x) { return HAS_STEPS && magnitude(x) > HALF_TURN_LIMIT ? x * 0 : magnitude(x); }

BUILTIN float half_exp(float x) { return rough_exp2(x * M_LOG2E_F); }
BUILTIN float half_exp2(float x) { return rough_exp2(x); }
BUILTIN float half_exp10(float x) { return rough_exp2(x * LOG2_10); }
BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }
BUILTIN float half_powr(float x, float y) { return x < 0 ? NAN : rough_exp2(y * fast_log2(x)); }
BUILTIN float half_sin(float x) { return times_sign(moderate_sin(tamed_angle(x)), x); }
BUILTIN float half_cos(float x) { return moderate_cos(tamed_angle(x)); }
BUILTIN float half_tan(float x) { return times_sign(moderate_tan(magnitude(x)), x); }
BUILTIN float half_rsqrt(float x) { return __weft_rsqrt_estimate(x); }
BUILTIN float half_sqrt(float x) { return square_root(x); }
BUILTIN float half_divide(float x, float y) { return x / y; }

// The 11-bit estimate turns some normal results into zero.
BUILTIN float half_recip(float x) { return __weft_estimate_bits() == 14 ? __weft_reciprocal_estimate(x) : 1 / x; }
