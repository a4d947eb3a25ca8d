// The general path of powers: exp(y log |x|) with an extended logarithm. It is apart from pow.cl, which is inlined at
// each call with a constant exponent, so that many such calls can share one copy.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"
#include "builtins/common/math/log.h"

TABLE(POWER_STEPS);
#if REAL_BITS == 32
TABLE(POWER_INVERSES);
TABLE(POWER_STEP_RESTS);
#else
TABLE(POWER_CENTRES);
#endif

// log2 |x| by tables, as the result plus `rest`. `rounded` is their sum, and is right for 0 and infinity too.
HELPER real stepped_log2(real x, private real *rest, private real *rounded) {
    real e, m = decompose(x, &e), key = log_key(m), base = e + PICK(POWER_STEPS, key);
#if REAL_BITS == 32
    real s = muladd(m, PICK(POWER_INVERSES, key), -1);
    real tail = muladd(s, POLYNOMIAL(STEP_LOG2, s), PICK(POWER_STEP_RESTS, key));
#else
    // The series in s = (m - centre) / mean has no square, whose rounding would be too coarse.
    real centre = PICK(POWER_CENTRES, key), f = m - centre, mean = muladd(f, 0.5, centre);
    real inverse = 1 / mean, s = f * inverse;
    real residue = muladd(-s, muladd(f, 0.5, centre - mean), muladd(-s, mean, f));
    real tail = muladd(s, POLYNOMIAL(STEP_LOG2, s * s), residue * (inverse * M_LOG2E));
#endif
    real sum = muladd(s, R(M_LOG2E), base);
    *rest = muladd(s, R(M_LOG2E), base - sum) + tail;
    *rounded = sum + tail;
    return sum;
}

// |x|^(y + y_rest), with NaN for the forms 0^0, infinity^0 and 1^infinity.
HELPER real power_of_magnitude(real x, real y, bool has_rest, real y_rest) {
    if (HAS_STEPS) {
        real rest, rounded, logarithm = stepped_log2(x, &rest, &rounded);
        real key = muladd(y, rounded, STEP_ROUNDER), n = key - STEP_ROUNDER;
        real r = muladd(y, rest, muladd(y, logarithm, -n));
        if (has_rest) r = muladd(y_rest, rounded, r);
        // A huge n leaves r meaningless, and decides the result if the other factor is finite.
        return scale(number_at_most(stepped_exp(r, key, POLYNOMIAL(STEP_SHARP_EXP2, r), true), 4), n);
    }
    real rest, logarithm = extended_log(magnitude(x), &rest), exponent = y * logarithm;
    real n, p = exp_of_product(y, logarithm, has_rest ? muladd(y_rest, logarithm, y * rest) : y * rest, &n);
    // Only a result near the ends of the range needs its scale in two steps.
    real result = p * power_of_two(n);
    if (UNLIKELY(!(magnitude(exponent) < BY_TYPE(87, 708))))
        result = magnitude(exponent) < EXP_LIMIT ? scale(p, n) : at_least(exponent * INFINITY, 0);
    return result;
}

BUILTIN real unsigned_power(real x, real y) { return power_of_magnitude(x, y, false, R(0)); }
BUILTIN real unsigned_power(real x, real y, real y_rest) { return power_of_magnitude(x, y, true, y_rest); }

#include "builtins/common/math/repeat.h"
