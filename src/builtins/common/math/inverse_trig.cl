// Inverse sine, cosine and tangent. The helpers give angles in a unit of which `half_turn` makes pi radians.
#include "builtins/common/math/real.h"

#include "builtins/common/math/trig.h"

#define RADIANS R(M_PI)
#define HALF_TURNS R(1)

HELPER real in_unit(real radians, real half_turn) { return half_turn == RADIANS ? radians : radians * R(M_1_PI); }

// asin |x| up to 1/2, and acos |x| / 2 beyond.
HELPER real folded_asin(real x, real half_turn, private bool *folded) {
    real a = magnitude(x);
    *folded = a > R(0.5);
    real z = *folded ? muladd(a, R(-0.5), R(0.5)) : a * a;
    return in_unit(odd_series(*folded ? square_root(z) : a, z, POLYNOMIAL(ASIN, z)), half_turn);
}

HELPER real arcsine(real x, real half_turn) {
    bool folded;
    real angle = folded_asin(x, half_turn, &folded);
    return with_sign(folded ? muladd(angle, -2, half_turn / 2) : angle, x);
}

HELPER real arccosine(real x, real half_turn) {
    bool folded;
    real angle = times_sign(folded_asin(x, half_turn, &folded), x);
    return folded ? muladd(angle, 2, x < 0 ? half_turn : 0) : half_turn / 2 - angle;
}

// atan(rise / run) for 0 <= rise <= run, or its complement if `steep`.
HELPER real first_quadrant(real rise, real run, bool steep, real half_turn) {
#if REAL_BITS == 32
    real t = rise / run, angle = in_unit(ODD_SERIES(ATAN, t), half_turn);
    // The float nearest to pi / 2 is too large by over a third of a unit in the last place.
    if (half_turn == RADIANS) return steep ? M_PI_2_F - (angle + 0x1.777a5cp-25f) : angle;
#else
    // Turning back by pi / 4 halves the polynomial.
    bool turned = rise > run * (M_SQRT2 - 1);
    real t = (turned ? rise - run : rise) / (turned ? rise + run : run);
    real angle = in_unit(ODD_SERIES(ATAN, t), half_turn);
    angle = turned ? angle + half_turn / 4 : angle;
#endif
    return steep ? half_turn / 2 - angle : angle;
}

TABLE(ATAN_TANGENTS);
TABLE(ATAN_STEPS);

// Turns back by the angle of a nearby tangent. The limit on `a` keeps the quotient finite.
HELPER real stepped_atan(real a) {
    real key = at_most(a, R(4) * (STEPS - 1) / STEPS) + ROUNDER * 4 / STEPS, tangent = PICK(ATAN_TANGENTS, key);
    a = at_most(a, R(0x1p60));
    real t = (a - tangent) / muladd(a, tangent, 1);
    return PICK(ATAN_STEPS, key) + ODD_SERIES(STEP_ATAN, t);
}

HELPER real arctangent(real x, real half_turn) {
    real a = magnitude(x);
    if (HAS_STEPS) return with_sign(in_unit(stepped_atan(a), half_turn), x);
    return with_sign(first_quadrant(at_most(a, 1), at_least(a, 1), a > 1, half_turn), x);
}

HELPER real angle_of(real y, real x, real half_turn) {
    real a = magnitude(x), b = magnitude(y);
    bool steep = b > a;
    real rise = steep ? a : b, run = steep ? b : a;
    if (UNLIKELY(run < SMALLEST_NORMAL || run > BY_TYPE(FLT_MAX, 0x1p1022))) {
        real factor = run < 1 ? R(0x1p60) : R(0.25);
        rise = rise == INFINITY ? 1 : rise * (run == INFINITY ? 0 : factor);
        run = is_positive_finite(run) ? run * factor : 1;
    }
    real angle = first_quadrant(rise, run, steep, half_turn);
    return with_sign(has_sign(x) ? half_turn - angle : angle, y);
}

BUILTIN real asin(real x) { return arcsine(x, RADIANS); }
BUILTIN real asinpi(real x) { return arcsine(x, HALF_TURNS); }
BUILTIN real acos(real x) { return arccosine(x, RADIANS); }
BUILTIN real acospi(real x) { return arccosine(x, HALF_TURNS); }
BUILTIN real atan(real x) { return arctangent(x, RADIANS); }
BUILTIN real atanpi(real x) { return arctangent(x, HALF_TURNS); }
BUILTIN real atan2(real y, real x) { return angle_of(y, x, RADIANS); }
BUILTIN real atan2pi(real y, real x) { return angle_of(y, x, HALF_TURNS); }

#include "builtins/common/math/repeat.h"
