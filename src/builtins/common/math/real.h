// The math files are written once for `real`. Each starts with this header and ends with repeat.h, which reads the
// file again, so `real` is float in the first pass and double in the second. Headers with functions of `real` have
// no include guard for that reason.
#ifndef REAL_BITS
#include "builtins/builtin.h"
#include "builtins/common/math/coefficients.h"

#define REAL_BITS 32
#define BY_TYPE(for_float, for_double) for_float

#define real BY_TYPE(float, double)
#define real_bits BY_TYPE(uint, ulong)
#define R(constant) ((real)(constant))
#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SIGN_BIT ((real_bits)1 << (REAL_BITS - 1))
#define FRACTION_MASK (((real_bits)1 << FRACTION_BITS) - 1)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)

// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

// What rounding pi to `real` leaves out, and what rounding that leaves out.
#define PI_REST BY_TYPE(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)
#define PI_REST_REST BY_TYPE(-0x1.ee59dap-49f, -0x1.f1976b7ed8fbcp-109)

#define HAS_SCALE __weft_has_scale()

// With AVX-512, a table of STEPS entries stays in two registers, and shortens a polynomial. TABLE defines one from
// coefficients.h, and PICK reads the entry that the low bits of `key` select.
#define HAS_STEPS HAS_SCALE
#define STEPS BY_TYPE(32, 16)
#define TABLE(name) static constant real BY_TYPE(name##_floats, name##_doubles)[] = {BY_TYPE(name##_32, name##_64)}
#define PICK(name, key) BY_TYPE(__weft_pick_float(key, name##_floats), __weft_pick_double(key, name##_doubles))

// HORNER takes coefficients, lowest first. POLYNOMIAL takes a name from coefficients.h.
#define HORNER(x, ...) horner(x, (const real[]){__VA_ARGS__}, sizeof((real[]){__VA_ARGS__}) / sizeof(real))
#define POLYNOMIAL(name, x) HORNER(x, BY_TYPE(name##_32, name##_64))
#endif

HELPER real_bits bits_of(real x) { return __builtin_astype(x, real_bits); }
HELPER real from_bits(real_bits bits) { return __builtin_astype(bits, real); }

HELPER real magnitude(real x) { return __builtin_elementwise_abs(x); }
HELPER real with_sign(real x, real sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER real nearest(real x) { return __builtin_elementwise_roundeven(x); }
HELPER real square_root(real x) { return __builtin_elementwise_sqrt(x); }
HELPER real flip_sign(real x, real_bits top_bit) { return from_bits(bits_of(x) ^ (top_bit & SIGN_BIT)); }
HELPER real times_sign(real x, real sign) { return flip_sign(x, bits_of(sign)); }
HELPER bool has_sign(real x) { return (bits_of(x) & SIGN_BIT) != 0; }
HELPER bool is_positive_finite(real x) { return (x > 0) && (x < INFINITY); }

// For a positive `low`. Comparing the bits takes two instructions.
HELPER bool is_finite_from(real x, real low) { return bits_of(x) - bits_of(low) < bits_of(R(INFINITY)) - bits_of(low); }

// These keep a NaN in x, and each limit takes one instruction.
HELPER real at_most(real x, real limit) { return limit < x ? limit : x; }
HELPER real at_least(real x, real limit) { return limit > x ? limit : x; }
HELPER real within(real x, real limit) { return at_least(at_most(x, limit), -limit); }

HELPER real unless_negative(real x, real result) { return x < 0 ? NAN : result; }

// This one replaces a NaN.
HELPER real number_at_most(real x, real limit) { return x < limit ? x : limit; }

// a * b + c, fused where that is free.
HELPER real muladd(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

#if REAL_BITS == 64
// The leading 26 bits.
HELPER double upper_half(double x) { return from_bits(bits_of(x) & ~0x7ffffffUL); }
#endif

// a * b + c without rounding the product, for steps where the sum cancels. It may round twice.
HELPER real fused(real a, real b, real c) {
    if (__weft_has_fma()) return __builtin_elementwise_fma(a, b, c);
#if REAL_BITS == 32
    return (float)((double)a * b + c);
#else
    double a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
    double product = a * b;
    return (product + c) + ((((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2);
#endif
}

// The polynomial of every `stride`th coefficient.
HELPER real strided_horner(real x, const real *coefficients, int count, int stride) {
    int last = (count - 1) / stride * stride;
    real sum = coefficients[last];
#pragma unroll
    for (int i = last - stride; i >= 0; i -= stride) sum = muladd(sum, x, coefficients[i]);
    return sum;
}

// A processor cannot overlap a very long chain with other work, so that is split into even and odd terms. With the 32
// registers of AVX-512, more work-items' chains run side by side.
HELPER real horner(real x, const real *coefficients, int count) {
    if (count <= (HAS_SCALE ? 16 : 11)) return strided_horner(x, coefficients, count, 1);
    real odd = strided_horner(x * x, coefficients + 1, count - 1, 2);
    return muladd(odd, x, strided_horner(x * x, coefficients, count, 2));
}

// 2^n for an integer n in the normal range.
HELPER real power_of_two(real n) { return from_bits(bits_of(n + (ROUNDER + BIAS)) << FRACTION_BITS); }

// x * 2^n for x near 1 and an integer n up to twice the normal range, rounded once.
HELPER real scale(real x, real n) {
    if (HAS_SCALE) return BY_TYPE(__weft_scale_float, __weft_scale_double)(x, n);
    real_bits both = bits_of(n + (ROUNDER + 2 * BIAS)), first = both >> 1;
    return x * from_bits(first << FRACTION_BITS) * from_bits((both - first) << FRACTION_BITS);
}

// The unbiased exponent field of positive bits. This avoids converting a 64-bit integer.
HELPER real exponent_field(real_bits bits) {
    return from_bits(bits >> FRACTION_BITS | bits_of(ROUNDER)) - (ROUNDER + BIAS);
}

// Returns m in [1, 2) with |x| = m * 2^exponent. Zero and infinity give 1 and an infinite exponent.
HELPER real decompose(real x, private real *exponent) {
    if (HAS_SCALE) {
        *exponent = BY_TYPE(__weft_exponent_float, __weft_exponent_double)(x);
        return BY_TYPE(__weft_mantissa_float, __weft_mantissa_double)(x);
    }
    real a = magnitude(x);
    bool denormal = a < SMALLEST_NORMAL;
    real_bits bits = bits_of(a * (denormal ? R(0x1p60) : 1));
    real finite = exponent_field(bits) - (denormal ? R(60) : 0);
    *exponent = a == 0 ? -INFINITY : a < INFINITY ? finite : a;
    return from_bits((bits & FRACTION_MASK) | bits_of(R(1)));
}

// The same with m in [sqrt(1/2), sqrt(2)], so that its logarithm never cancels much of the exponent. A negative x gives
// NaN for that.
HELPER real decompose_centred(real x, private real *exponent) {
    real_bits bits = bits_of(x) + (bits_of(R(1)) - bits_of(R(M_SQRT1_2)));
    real e = exponent_field(bits), m = from_bits((bits & FRACTION_MASK) + bits_of(R(M_SQRT1_2)));
    if (HAS_SCALE || UNLIKELY(!is_finite_from(x, SMALLEST_NORMAL))) {
        m = decompose(x, &e);
        e = unless_negative(x, m > R(M_SQRT2) ? e + 1 : e);
        m = m > R(M_SQRT2) ? m * R(0.5) : m;
    }
    *exponent = e;
    return m;
}
