// The float forms that trade accuracy for speed. The relaxed_ forms serve -cl-fast-relaxed-math. The native_ and half_
// forms are about as exact as a GPU's, because programs come to rely on that, whatever the specification allows.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"
#include "builtins/common/math/pow.h"
#include "builtins/common/math/trig.h"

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
    return at_least(muladd(r * r, POLYNOMIAL(TURN_COS, r * r), 1), -1);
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

#define FAST(name, parameters, result)                                                                                 \
    BUILTIN float relaxed_##name parameters { return result; }                                                         \
    BUILTIN float native_##name parameters { return result; }

FAST(exp, (float x), base_two_exp((x)*M_LOG2E_F))
FAST(exp10, (float x), base_two_exp((x)*LOG2_10))
FAST(log, (float x), HAS_STEPS ? log(x) : fast_log2(x) * M_LN2_F)
FAST(log2, (float x), fast_log2(x))
FAST(powr, (float x, float y), fast_powr(x, y))
FAST(cos, (float x), fast_cos(x))
FAST(tan, (float x), fast_tan(x))

BUILTIN float relaxed_sin(float x) { return fast_sin(x); }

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
BUILTIN float native_sin(float x) { return sinpi(x * M_1_PI_F); } // fast_sin is a bit short of a GPU's
BUILTIN float native_sqrt(float x) { return square_root(x); }
BUILTIN float native_rsqrt(float x) { return rsqrt(x); }

// From 11 bits, it takes longer to reach the last one than to divide. From 14, Newton's step gives the nearest float or
// the one towards zero. Where the estimate is 0 or infinite it is exact, and the error is NaN or -infinity.
BUILTIN float native_recip(float x) {
    if (__weft_estimate_bits() < 14) return 1 / x;
    float estimate = __weft_reciprocal_estimate(x), error = fused(-x, estimate, 1);
    return error > -1 ? fused(estimate, error, estimate) : estimate;
}

// Quotients with one divisor share its reciprocal. If that is normal, x / x rounds to 1 or to the float below.
BUILTIN float native_divide(float x, float y) { return x * native_recip(y); }

// Even past their domain, half_sin and half_cos must stay in [-1, 1]. Without tables, they clamp their result.
HELPER float tamed_angle(float x) { return HAS_STEPS && magnitude(x) > HALF_TURN_LIMIT ? x * 0 : magnitude(x); }

BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }
BUILTIN float half_log(float x) { return native_log(x); }
BUILTIN float half_log2(float x) { return native_log2(x); }
BUILTIN float half_log10(float x) { return native_log10(x); }
BUILTIN float half_recip(float x) { return native_recip(x); }
BUILTIN float half_rsqrt(float x) { return native_rsqrt(x); }
BUILTIN float half_sqrt(float x) { return native_sqrt(x); }

// The specification gives these more special values, or a wider domain, than the native_ forms serve.
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_powr(float x, float y) { return base_two_exp(y * fast_log2(x)); }
BUILTIN float half_sin(float x) { return times_sign(moderate_sin(tamed_angle(x), false), x); }
BUILTIN float half_cos(float x) { return moderate_sin(tamed_angle(x), true); }
BUILTIN float half_tan(float x) { return times_sign(moderate_tan(magnitude(x)), x); }
