// Sine, cosine and tangent, of radians and of half turns.
#include "builtins/common/math/real.h"

#include "builtins/common/math/trig.h"

#if REAL_BITS == 32
static COLD double fold_huge_angle(double x, bool derivative);
static COLD double huge_sin(double x, bool derivative);
static COLD double huge_tan(double x);
#else
// The bits of 2 / pi, after a word of zeros for the places before the point.
static constant ulong two_over_pi[] = {0,
                                       0xa2f9836e4e441529,
                                       0xfc2757d1f534ddc0,
                                       0xdb6295993c439041,
                                       0xfe5163abdebbc561,
                                       0xb7246e3a424dd2e0,
                                       0x06492eea09d1921c,
                                       0xfe1deb1cb129a73e,
                                       0xe88235f52ebb4484,
                                       0xe99c7026b45f7e41,
                                       0x3991d639835339f4,
                                       0x9c845f8bbdf9283b,
                                       0x1ff897ffde05980f,
                                       0xef2f118b5a0a6d1f,
                                       0x6d367ecf27cb09b7,
                                       0x4f463f669e5fea2d,
                                       0x7527bac7ebe5f17b,
                                       0x3d0739f78a5292ea,
                                       0x6bfb5fb11f8d5d08,
                                       0x56033046fc7b6bab};

HELPER ulong two_over_pi_from(uint bit) {
    return two_over_pi[bit / 64] << bit % 64 | two_over_pi[bit / 64 + 1] >> 1 >> (63 - bit % 64);
}

// fold_angle for a huge x, by Payne and Hanek's reduction: of the product with 2 / pi, it forms only two bits before
// the point and 126 after it.
static COLD double fold_huge_angle(double x, bool derivative) {
    typedef unsigned _BitInt(128) Wide;
    double a = magnitude(x);
    if (a == INFINITY) return NAN;
    Wide mantissa = (bits_of(a) & FRACTION_MASK) | (FRACTION_MASK + 1);
    uint first = (uint)(bits_of(a) >> FRACTION_BITS) - (BIAS + FRACTION_BITS) + 62;
    Wide product = (mantissa * two_over_pi_from(first) << 64) + mantissa * two_over_pi_from(first + 64) +
                   (mantissa * two_over_pi_from(first + 128) >> 64) + ((Wide)derivative << 126);
    // The signed fraction of a half turn, as three parts that convert exactly.
    long high = (long)(ulong)(product >> 63);
    ulong low = (ulong)product << 1;
    double top = (double)(high >> 16) * 0x1p-48;
    double rest = (double)(long)((high & 0xffff) << 32 | low >> 32) * 0x1p-96;
    double last = (double)(uint)low * 0x1p-128;
    double sum = top + rest, error = ((top - sum) + rest) + last;
    double r = flip_sign(fused(sum, M_PI, muladd(error, M_PI, sum * PI_REST)), (ulong)(product >> 64) ^ high);
    return derivative ? r : times_sign(r, x);
}

static COLD double huge_sin(double x, bool derivative) { return half_turn_sin(fold_huge_angle(x, derivative)); }
static COLD double huge_tan(double x) { return huge_sin(x, false) / huge_sin(x, true); }
#endif

// Without tables, the rare case ends before the polynomial, so that only one value lives across its call.
HELPER real any_sin(real x, bool derivative) {
    real a = magnitude(x), value = HAS_STEPS ? stepped_sin(a, derivative) : fold_angle(a, derivative);
    if (!derivative) value = times_sign(value, x);
    if (UNLIKELY(a > HALF_TURN_LIMIT))
        value = (real)(HAS_STEPS ? huge_sin(x, derivative) : fold_huge_angle(x, derivative));
    return HAS_STEPS ? value : half_turn_sin(value);
}

BUILTIN real sin(real x) { return any_sin(x, false); }
BUILTIN real cos(real x) { return any_sin(x, true); }

BUILTIN real sincos(real x, real *cosine) {
    real_bits quarters;
    real a = magnitude(x), r = reduce_quarters(a, &quarters), c = stepped_sin(a, true);
    real s = times_sign(HAS_STEPS ? stepped_sin(a, false) : quadrant_sincos(r, quarters, &c), x);
    if (UNLIKELY(a > QUARTER_TURN_LIMIT)) {
        s = (real)huge_sin(x, false);
        c = (real)huge_sin(x, true);
    }
    *cosine = c;
    return s;
}

BUILTIN real tan(real x) {
    real result = times_sign(moderate_tan(magnitude(x)), x);
    if (UNLIKELY(magnitude(x) > QUARTER_TURN_LIMIT)) result = (real)huge_tan(x);
    return result;
}

// x less the nearest even integer, which is exact.
HELPER real reduce_half_turns(real x) { return muladd(nearest(R(0.5) * x), -2, x); }

// Adding 0 makes every zero positive.
HELPER real sinpi_reduced(real r) {
    real z = r * r, series = POLYNOMIAL(SINPI, z);
    // The polynomial for double is so close that it can spare a second part of pi.
    return within(
        BY_TYPE(muladd(r, M_PI_F, muladd(r, muladd(z, series, PI_REST), 0)), muladd(r, muladd(z, series, M_PI), 0)), 1);
}

BUILTIN real sinpi(real x) {
    // The sum has the parity of the nearest integer wherever `a` has a fraction.
    real a = magnitude(x), r = negate_if_odd(a - nearest(a), bits_of(a + 1 / BY_TYPE(FLT_EPSILON, DBL_EPSILON)));
    return times_sign(sinpi_reduced(r), x);
}

BUILTIN real cospi(real x) { return sinpi_reduced(R(0.5) - magnitude(reduce_half_turns(x))); }

BUILTIN real tanpi(real x) {
    real h = reduce_half_turns(magnitude(x)), quarters = nearest(h + h);
    real r = muladd(quarters, R(-0.5), h);
    // The sign of a zero here gives the specified signs of the zeros and poles.
    r = (h == R(0.5)) || (magnitude(h) == 1) ? R(-0.0) : r;
    return times_sign(quadrant_tan(r * R(M_PI), magnitude(quarters) == 1), x);
}

#include "builtins/common/math/repeat.h"
