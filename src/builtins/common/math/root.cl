// Square and cube roots.
#include "builtins/common/math/real.h"

BUILTIN real sqrt(real x) { return square_root(x); }

// Corrects an estimate y by the series of (1 - e)^(-1/2), to as many terms as the estimate needs.
BUILTIN real rsqrt(real x) {
    if (!__weft_has_fma()) return 1 / square_root(x);
    real y =
        HAS_SCALE ? BY_TYPE(__weft_rsqrt_estimate, __weft_rsqrt_estimate_double)(x) : __weft_rsqrt_estimate((float)x);
    real e = muladd(-x * y, y, 1);
    if (HAS_SCALE) {
        // Zero and infinity make e NaN, though their estimates are exact. Any number in its place keeps them.
        e = number_at_most(e, 1);
        return BY_TYPE(muladd(0.5f * y, e, y), muladd(y * e, HORNER(e, 0.5, 0.375, 0.3125), y));
    }
    real series = BY_TYPE(HORNER(e, 0.5f, 0.375f), HORNER(e, 0.5, 0.375, 0.3125, 0.2734375));
    real result = muladd(y * e, series, y);
    // The estimate is poor only outside the range of normal floats.
    if (UNLIKELY(!(magnitude(e) < R(0x1p-10)))) result = 1 / square_root(x);
    return result;
}

BUILTIN real cbrt(real x) {
    real e, m = HAS_SCALE ? decompose(x, &e) : decompose_centred(magnitude(x), &e);
    real third = nearest(e * R(1.0 / 3)), k = muladd(third, -3, e);
    // k is -1, 0 or 1, so parabolas give 2^k and 2^(-k/3).
    real v = HAS_SCALE ? scale(m, k) : m * HORNER(k, 1, R(0.75), R(0.25));
    real r = HAS_SCALE ? POLYNOMIAL(OCTAVE_INVERSE_CBRT, m) : POLYNOMIAL(INVERSE_CBRT, m);
    r *= HORNER(k, 1, R(-0.2331102619553867), R(0.0268107879394865));
#if REAL_BITS == 64
    r = muladd(r * (1.0 / 3), muladd(-v * r, r * r, 1), r);
#endif
    real slope = r * r, y = v * slope;
    y = muladd(fused(-y * y, y, v), slope * R(1.0 / 3), y);
    // An infinite scale decides the result alone.
    if (HAS_SCALE) return with_sign(scale(y, third), x);
    return magnitude(e) < INFINITY ? with_sign(y * power_of_two(third), x) : x + x;
}

// The root of a normal number, within 1 ulp and exact for squares. For double, two corrections outrun the instruction.
HELPER real quick_root(real x) {
#if REAL_BITS == 64
    if (HAS_SCALE) {
        double y = __weft_rsqrt_estimate_double(x), root = x * y, slope = 0.5 * y, e = muladd(-root, slope, 0.5);
        root = muladd(root, e, root);
        return muladd(muladd(-root, root, x), muladd(slope, e, slope), root);
    }
#endif
    return square_root(x);
}

BUILTIN real hypot(real x, real y) {
    const real large = BY_TYPE(0x1p100f, 0x1p600), small = 1 / large;
    real sum = muladd(x, x, y * y), result = quick_root(sum);
    if (UNLIKELY(!is_finite_from(sum, small))) {
        real factor = sum < 1 ? large : BY_TYPE(0x1p-70f, small), a = x * factor, b = y * factor;
        result = square_root(muladd(a, a, b * b)) / factor;
        result = (magnitude(x) == INFINITY) || (magnitude(y) == INFINITY) ? INFINITY : result;
    }
    return result;
}

#include "builtins/common/math/repeat.h"
