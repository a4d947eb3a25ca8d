// Functions whose results are exact or correctly rounded.
#include "builtins/common/math/real.h"

BUILTIN real fabs(real x) { return magnitude(x); }
BUILTIN real copysign(real x, real y) { return with_sign(x, y); }
BUILTIN real floor(real x) { return __builtin_elementwise_floor(x); }
BUILTIN real ceil(real x) { return __builtin_elementwise_ceil(x); }
BUILTIN real trunc(real x) { return __builtin_elementwise_trunc(x); }
BUILTIN real rint(real x) { return nearest(x); }
BUILTIN real fmin(real x, real y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN real fmax(real x, real y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN real mad(real a, real b, real c) { return muladd(a, b, c); }
BUILTIN real fdim(real x, real y) { return x <= y ? 0 : x - y; }
BUILTIN real nan(real_bits code) { return from_bits((code & FRACTION_MASK) | bits_of(R(NAN))); }

// The number just below 1/2 carries halves over, and nothing smaller.
BUILTIN real round(real x) { return trunc(x + with_sign(from_bits(bits_of(R(0.5)) - 1), x)); }

BUILTIN real maxmag(real x, real y) {
    return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : fmax(x, y);
}

BUILTIN real minmag(real x, real y) {
    return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : fmin(x, y);
}

BUILTIN real modf(real x, real *whole) {
    real part = trunc(x);
    *whole = part;
    return with_sign(part == x ? 0 : x - part, x);
}

BUILTIN real fract(real x, real *whole) {
    real part = floor(x);
    *whole = part;
    return (x == 0) || (magnitude(x) == INFINITY) ? with_sign(R(0), x)
                                                  : at_most(x - part, from_bits(bits_of(R(1)) - 1));
}

BUILTIN real logb(real x) {
    real e;
    decompose(x, &e);
    return e;
}

BUILTIN int ilogb(real x) {
    real e = logb(x);
    return magnitude(e) < INFINITY ? (int)e : e < 0 ? FP_ILOGB0 : e > 0 ? INT_MAX : FP_ILOGBNAN;
}

BUILTIN real frexp(real x, int *exponent) {
    real e, m = decompose(x, &e);
    bool ordinary = magnitude(e) < INFINITY;
    *exponent = (int)(ordinary ? e + 1 : 0);
    return ordinary ? with_sign(R(0.5) * m, x) : x;
}

BUILTIN real ldexp(real x, int n) {
    if (HAS_SCALE) return scale(x, (real)n);
    real result = x * from_bits((real_bits)((uint)n + BIAS) << FRACTION_BITS);
    if (UNLIKELY(n <= -BIAS || n > BIAS)) {
        real e, m = decompose(x, &e);
        result = magnitude(e) < INFINITY ? scale(with_sign(m, x), within(e + (real)n, R(BY_TYPE(160, 1100)))) : x;
    }
    return result;
}

BUILTIN real nextafter(real x, real y) {
    real_bits next = (x < y) == (x > 0) ? bits_of(x) + 1 : bits_of(x) - 1;
    real result = x == 0 ? with_sign(from_bits((real_bits)1), y) : from_bits(next);
    return x == y ? y : (x < y) || (x > y) ? result : x + y;
}

// a + b rounded to odd, after which rounding to a narrower type is as if done once.
HELPER real sum_to_odd(real a, real b) {
    real sum = a + b, b_part = sum - a;
    real error = (a - (sum - b_part)) + (b - b_part);
    real_bits truncated = bits_of(sum) - ((bits_of(sum) ^ bits_of(error)) >> (REAL_BITS - 1));
    return magnitude(error) > 0 ? from_bits(truncated | 1) : sum;
}

#if REAL_BITS == 64
BUILTIN half fma(half a, half b, half c) { return (half)sum_to_odd((float)a * (float)b, (float)c); }

BUILTIN float fma(float a, float b, float c) {
    return __weft_has_fma() ? __builtin_elementwise_fma(a, b, c) : (float)sum_to_odd((double)a * b, (double)c);
}

BUILTIN double fma(double a, double b, double c) { return __builtin_elementwise_fma(a, b, c); }
#endif

#include "builtins/common/math/repeat.h"
