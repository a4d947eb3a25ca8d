// Exponential and hyperbolic functions.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"

BUILTIN real exp(real x) {
    real n, p = unscaled_exp(limited(x, EXP_LIMIT), &n);
    return scale(p, n);
}

BUILTIN real exp2(real x) { return base_two_exp(x); }

BUILTIN real exp10(real x) {
    const real log10_2_high = BY_TYPE(0x1.344p-2f, 0x1.34413509f8p-2);
    const real log10_2_low = BY_TYPE(0x1.3509f8p-18f, -0x1.80433b83b532ap-44);
    x = limited(x, R(BY_TYPE(48, 330)));
    real key = muladd(x, R(M_LN10 / M_LN2), STEP_ROUNDER), n = key - STEP_ROUNDER;
    real r = muladd(n, -log10_2_low, muladd(n, -log10_2_high, x));
    return scale(REDUCED_EXP(EXP10, r, key, true), n);
}

// 2^n p + (2^n - 1), from half of 2^n, which is finite. Where 2^n is not, the largest number is within a unit of it.
BUILTIN real expm1(real x) {
    const real rounder = ROUNDER + BIAS - 1;
    real a = at_least(at_most(x, BY_TYPE(88.8f, 709.9)), -40), key = muladd(a, R(M_LOG2E), rounder);
    real p = expm1_reduced(minus_ln2_times(a, key - rounder)), half_power = from_bits(bits_of(key) << FRACTION_BITS);
    return with_sign(muladd(half_power, p + p, at_most(muladd(half_power, 2, -1), BY_TYPE(FLT_MAX, DBL_MAX))), x);
}

// Just past where sinh and cosh overflow.
#define HYPERBOLIC_LIMIT BY_TYPE(89.5f, 710.6)

// x * 2^n where the result is not small and n is at most one past the normal range.
HELPER real scale_up(real x, real n) {
    return HAS_SCALE ? scale(x, n) : (x + x) * from_bits(bits_of(n + (ROUNDER + BIAS - 1)) << FRACTION_BITS);
}

// From the even and odd parts of exp(r), which do not cancel near 0.
BUILTIN real sinh(real x) {
    real n, r = reduce_exp(at_most(magnitude(x), HYPERBOLIC_LIMIT), &n);
    real z = r * r;
    real odd = muladd(POLYNOMIAL(SINH, z), z * r, r), even = POLYNOMIAL(COSH, z) * z;
    real mirror = power_of_two(-2 * at_most(n, 30));
    return with_sign(scale_up(muladd(1 + mirror, odd, (1 - mirror) * even) + (1 - mirror), n - 1), x);
}

BUILTIN real cosh(real x) {
    real n, p = unscaled_exp(at_most(magnitude(x), HYPERBOLIC_LIMIT), &n);
    real rising = scale_up(p, n - 1);
    return rising + R(0.25) / rising;
}

BUILTIN real tanh(real x) {
    real t = expm1_moderate(at_most(2 * magnitude(x), 40));
    return with_sign(t / (t + 2), x);
}

#include "builtins/common/math/repeat.h"
