// The half type computes in float. Its fma is in exact.cl.
#include "builtins/builtin.h"

#define UNARY(name)                                                                                                    \
    BUILTIN half name(half x) { return (half)name((float)x); }
#define BINARY(name)                                                                                                   \
    BUILTIN half name(half x, half y) { return (half)name((float)x, (float)y); }
#define WITH(name, Other)                                                                                              \
    BUILTIN half name(half x, Other other) { return (half)name((float)x, other); }
#define TWO_RESULTS(name)                                                                                              \
    BUILTIN half name(half x, half *second) {                                                                          \
        float wide_second, first = name((float)x, &wide_second);                                                       \
        *second = (half)wide_second;                                                                                   \
        return (half)first;                                                                                            \
    }

// clang-format off
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10)
UNARY(expm1) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(rint)
UNARY(round) UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(maxmag)
BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder)
WITH(ldexp, int) WITH(pown, int) WITH(rootn, int) WITH(frexp, int *) WITH(lgamma_r, int *)
TWO_RESULTS(modf) TWO_RESULTS(sincos)

BUILTIN int ilogb(half x) { return ilogb((float)x); }
// clang-format on

BUILTIN half remquo(half x, half y, int *low_bits) { return (half)remquo((float)x, (float)y, low_bits); }
BUILTIN half mad(half a, half b, half c) { return (half)mad((float)a, (float)b, (float)c); }
BUILTIN half fabs(half x) { return __builtin_elementwise_abs(x); }
BUILTIN half copysign(half x, half y) { return __builtin_elementwise_copysign(x, y); }
BUILTIN half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }

BUILTIN half fract(half x, half *whole) {
    const float below_one = 0x1.ffcp-1f;
    float wide_whole, part = fract((float)x, &wide_whole);
    *whole = (half)wide_whole;
    return (half)(part > below_one ? below_one : part);
}

BUILTIN half nextafter(half x, half y) {
    ushort next = x == 0 ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1);
    return x == y ? y : (x < y) || (x > y) ? as_half(next) : x + y;
}
