// Powers: exp(y log |x|) with an extended logarithm.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"
#include "builtins/common/math/log.h"
#include "builtins/common/math/pow.h"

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
HELPER real unsigned_power(real x, real y, bool has_rest, real y_rest) {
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

HELPER real integer_power(real x, real y, real y_rest, int n) {
    return flip_sign(unsigned_power(x, y, true, y_rest), (n & 1) ? bits_of(x) : 0);
}

// The product makes an infinity NaN, which saves a comparison.
HELPER real unless_negative_finite(real x, real result) { return muladd(x, 0, x) < 0 ? NAN : result; }

BUILTIN real pow(real x, real y) {
    if (is_simple_exponent(y)) return simple_power(x, y);
    real result = unsigned_power(x, y, false, R(0));
    bool integer = nearest(y) == y;
    if (__weft_is_literal(y) && !integer && y == y) return unless_negative_finite(x, result);
    // One comparison finds NaN and the arguments that may have a sign.
    if (UNLIKELY(!(at_most(result, x) > 0))) {
        bool odd = integer & (nearest(R(0.5) * y) != R(0.5) * y);
        result = flip_sign(result, odd ? bits_of(x) : 0);
        result = integer ? result : unless_negative_finite(x, result);
        result = ((y == 0) | (x == 1) | ((x == -1) & (magnitude(y) == INFINITY))) ? 1 : result;
    }
    return result;
}

BUILTIN real powr(real x, real y) {
    if (is_simple_exponent(y) && y != 0) return x < 0 ? NAN : simple_power(magnitude(x), y);
    return unless_negative(x, unsigned_power(x, y, false, R(0)));
}

BUILTIN real pown(real x, int n) {
    if (is_simple_exponent((real)n)) return simple_power(x, (real)n);
    if ((uint)n < 8) return small_power(x, (uint)n & 7);
    // A float does not hold every int.
    real y = (real)n;
    return integer_power(x, y, BY_TYPE(((real)(n & ~255) - y) + (real)(n & 255), R(0)), n);
}

BUILTIN real rootn(real x, int n) {
    real y = 1 / (real)n;
    real result = integer_power(x, y, fused(-y, (real)n, 1) * y, n);
    return (n == 0) || ((x < 0) && !(n & 1)) ? NAN : result;
}

#include "builtins/common/math/repeat.h"
