// Logarithms and inverse hyperbolic functions.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"
#include "builtins/common/math/log.h"

// log(m) and e for x = m 2^e.
HELPER real log_of_mantissa(real x, private real *e) {
    real f = decompose_centred(x, e) - 1;
#if REAL_BITS == 32
    return muladd(f * f, POLYNOMIAL(LOG, f), f);
#else
    return f + log_excess(f);
#endif
}

TABLE(LOG_INVERSES);
TABLE(LOG_STEPS);

HELPER real log_of_remainder(real r) { return muladd(r * r, POLYNOMIAL(STEP_LOG, r), r); }

// log_of_mantissa by tables, with m nearer to 1 and a fraction in e. It is NaN for x < 0.
HELPER real stepped_log(real x, private real *e) {
    real m = BY_TYPE(__weft_positive_mantissa_float, __weft_positive_mantissa_double)(x), key = log_key(m);
    *e = BY_TYPE(__weft_exponent_float, __weft_exponent_double)(x) + PICK(LOG_STEPS, key);
    return log_of_remainder(muladd(m, PICK(LOG_INVERSES, key), -1));
}

BUILTIN real log(real x) {
    real e, part = HAS_STEPS ? stepped_log(x, &e) : log_of_mantissa(x, &e);
    return muladd(e, R(M_LN2), part);
}

BUILTIN real log2(real x) {
    if (HAS_STEPS) {
        real e, part = stepped_log(x, &e);
        return muladd(part, R(M_LOG2E), e);
    }
#if REAL_BITS == 32
    real e, f = decompose_centred(x, &e) - 1;
    return muladd(f, POLYNOMIAL(LOG2, f), e);
#else
    real e, part = log_of_mantissa(x, &e);
    return muladd(part, M_LOG2E, e);
#endif
}

// The constants are in two parts so that powers of ten give integers. Both parts of log10(2) are positive, as e may
// be infinite.
BUILTIN real log10(real x) {
    const real log10_2_high = BY_TYPE(0x1.344p-2f, 0x1.34413509f6p-2);
    const real log10_2_low = BY_TYPE(0x1.3509f8p-18f, 0x1.9fef311f12b36p-42);
    real e, part = log_of_mantissa(x, &e);
    return muladd(e, log10_2_high, muladd(part, R(M_LOG10E), e * log10_2_low));
}

// log(1 + x) + doublings * log(2). Adding NO_DOUBLING takes no instruction.
#define NO_DOUBLING R(-0.0)
HELPER real log_one_plus(real x, real doublings) {
    real u = 1 + x;
    if (HAS_STEPS) {
        // Reducing x, not u, loses nothing. The remainder is NaN where the exponent is infinite.
        real e, key = log_key(decompose(u, &e)), inverse = scale(PICK(LOG_INVERSES, key), -e);
        real part = log_of_remainder(number_at_most(muladd(x, inverse, inverse - 1), 1));
        return unless_negative(u, muladd(e + PICK(LOG_STEPS, key) + doublings, R(M_LN2), part));
    }
    real e, f = decompose_centred(u, &e) - 1;
    e += doublings;
    // The quotient too is NaN where the exponent is infinite.
    real lost = number_at_most((x - (u - 1)) / u, 1);
    return muladd(e, LN2_HIGH, f + (log_excess(f) + muladd(e, LN2_LOW, lost)));
}

BUILTIN real log1p(real x) { return with_sign(log_one_plus(x, NO_DOUBLING), x); }

// Past this, asinh and acosh are log(2 x), and x^2 might overflow.
#define HYPERBOLIC_LARGE R(0x1p60)

BUILTIN real asinh(real x) {
    real a = magnitude(x);
    bool large = a > HYPERBOLIC_LARGE;
    real excess = a + a * a / (1 + square_root(muladd(a, a, 1)));
    return with_sign(log_one_plus(large ? a : excess, large ? R(1) : 0), x);
}

BUILTIN real acosh(real x) {
    bool large = x > HYPERBOLIC_LARGE;
    real t = x < 1 ? NAN : x - 1;
    real excess = t + square_root(muladd(t, t, t + t));
    return log_one_plus(large ? x : excess, large ? R(1) : 0);
}

BUILTIN real atanh(real x) {
    real a = magnitude(x);
    return with_sign(R(0.5) * log_one_plus((a + a) / (1 - a), NO_DOUBLING), x);
}

#include "builtins/common/math/repeat.h"
