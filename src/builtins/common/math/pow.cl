// Powers: their constant exponents, signs and special cases.
#include "builtins/common/math/real.h"

#include "builtins/common/math/pow.h"

// In unsigned_power.cl.
PURE BUILTIN real unsigned_power(real x, real y);
PURE BUILTIN real unsigned_power(real x, real y, real y_rest);

HELPER real integer_power(real x, real y, real y_rest, int n) {
    return flip_sign(unsigned_power(x, y, y_rest), (n & 1) ? bits_of(x) : 0);
}

// The product makes an infinity NaN, which saves a comparison.
HELPER real unless_negative_finite(real x, real result) { return muladd(x, 0, x) < 0 ? NAN : result; }

BUILTIN real pow(real x, real y) {
    if (is_simple_exponent(y)) return simple_power(x, y);
    real result = unsigned_power(x, y);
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
    return unless_negative(x, unsigned_power(x, y));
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
