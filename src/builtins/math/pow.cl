// Powers: exp(y log |x|) with an extended logarithm. Special values leave the main path together with overflow.
#include "builtins/math/real.h"

#include "builtins/math/exp.h"
#include "builtins/math/log.h"
#include "builtins/math/pow.h"

// |x|^(y + y_rest), valid where the magnitude of `exponent`, which is about its logarithm, is below EXP_LIMIT.
HELPER real power_in_range(real x, real y, bool has_rest, real y_rest, private real *exponent) {
    real rest, logarithm = extended_log(x, &rest);
    *exponent = y * logarithm;
    real n, p = exp_of_product(y, logarithm, has_rest ? muladd(y_rest, logarithm, y * rest) : y * rest, &n);
    return scale(p, n);
}

HELPER bool in_range(real exponent) { return magnitude(exponent) < EXP_LIMIT; }

// Adds 0, infinity, and NaN for the forms 0^0, infinity^0 and 1^infinity.
HELPER real saturate_power(real result, real exponent) {
    return in_range(exponent) ? result : exponent < 0 ? 0 : exponent * INFINITY;
}

HELPER real integer_power(real x, real y, real y_rest, int n) {
    real exponent, result = power_in_range(x, y, true, y_rest, &exponent);
    return flip_sign(saturate_power(result, exponent), (n & 1) ? bits_of(x) : 0);
}

BUILTIN real pow(real x, real y) {
    if (is_simple_exponent(y)) return simple_power(x, y);
    real exponent, result = power_in_range(x, y, false, R(0), &exponent);
    if (UNLIKELY(!in_range(exponent) || (x < 0))) {
        bool integer = nearest(y) == y, odd = integer && (nearest(R(0.5) * y) != R(0.5) * y);
        result = flip_sign(saturate_power(result, exponent), odd ? bits_of(x) : 0);
        result = is_positive_finite(-x) && !integer ? NAN : result;
        result = (y == 0) || (x == 1) || ((x == -1) && (magnitude(y) == INFINITY)) ? 1 : result;
    }
    return result;
}

BUILTIN real powr(real x, real y) {
    if (is_simple_exponent(y) && y != 0) return x < 0 ? NAN : simple_power(magnitude(x), y);
    real exponent, result = power_in_range(x, y, false, R(0), &exponent);
    return x < 0 ? NAN : saturate_power(result, exponent);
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

#include "builtins/math/repeat.h"
