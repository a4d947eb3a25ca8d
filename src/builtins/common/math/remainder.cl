// Exact remainders. One division serves unless the quotient is too long for that.
#include "builtins/common/math/real.h"

#if REAL_BITS == 32
static COLD double long_fmod(double a, double b);
#else
// fmod of magnitudes by long division of their mantissas, 11 bits a step.
static COLD double long_fmod(double a, double b) {
    if (!((a < INFINITY) && (b > 0))) return NAN;
    if (a < b) return a;
    double a_exponent, b_exponent;
    ulong rest = (long)(decompose(a, &a_exponent) * 0x1p52), divisor = (long)(decompose(b, &b_exponent) * 0x1p52);
    int shift = (int)(a_exponent - b_exponent);
    for (; shift > 11; shift -= 11) rest = (rest << 11) % divisor;
    return scale((double)(long)((rest << shift) % divisor) * 0x1p-52, b_exponent);
}
#endif

// a - q * b for an integer q below QUOTIENT_LIMIT that is within 1 of a / b.
#define QUOTIENT_LIMIT BY_TYPE(0x1p24f, (__weft_has_fma() ? 0x1p53 : 0x1p26))
HELPER real minus_multiple(real a, real q, real b) {
#if REAL_BITS == 64
    if (!__weft_has_fma()) return (a - q * upper_half(b)) - q * (b - upper_half(b));
#endif
    return fused(-q, b, a);
}

// fmod of magnitudes. The low 7 bits of the quotient are right.
HELPER real divide_exactly(real a, real b, private real *quotient) {
    real q = a / b;
    if (UNLIKELY(!(q < QUOTIENT_LIMIT))) {
        a = (real)long_fmod(a, 128 * b);
        q = a / b;
    }
    q = __builtin_elementwise_trunc(q);
    real rest = q == 0 ? a : minus_multiple(a, q, b);
    // The division may have rounded up to an integer.
    *quotient = rest < 0 ? q - 1 : q;
    return rest < 0 ? rest + b : rest;
}

BUILTIN real fmod(real x, real y) {
    real quotient;
    return with_sign(divide_exactly(magnitude(x), magnitude(y), &quotient), x);
}

BUILTIN real remquo(real x, real y, int *low_bits) {
    real b = magnitude(y), q, rest = divide_exactly(magnitude(x), b, &q);
    q = muladd(__builtin_elementwise_floor(q * R(1.0 / 128)), -128, q);
    int bits = (int)(q == q ? q : 0);
    bool up = (rest > b - rest) || ((rest == b - rest) && (bits & 1));
    bits = (bits + up) & 127;
    *low_bits = has_sign(x) != has_sign(y) ? -bits : bits;
    return times_sign(up ? rest - b : rest, x);
}

BUILTIN real remainder(real x, real y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}

#include "builtins/common/math/repeat.h"
