// The steps that sine, cosine and tangent share.

HELPER real odd_series(real r, real z, real polynomial) { return muladd(r * z, polynomial, r); }
#define ODD_SERIES(name, r) odd_series(r, (r) * (r), POLYNOMIAL(name, (r) * (r)))

// The same where r may be -0. Adding 0 to a negative excess keeps that sign.
#define SIGNED_SERIES(name, r) muladd(r, muladd((r) * (r), POLYNOMIAL(name, (r) * (r)), 0), r)

// a - n * part * pi, where `part` is a power of two.
HELPER real minus_pi_times(real a, real n, real part) {
    a = fused(n, -part * R(M_PI), a);
    a = fused(n, -part * PI_REST, a);
    return muladd(n, -part * PI_REST_REST, a);
}

HELPER real negate_if_odd(real x, real_bits count) { return flip_sign(x, count << (REAL_BITS - 1)); }

// Rounding could take the series past 1, where programs that go on to acos or sqrt(1 - s^2) would get NaN.
HELPER real half_turn_sin(real r) { return within(SIGNED_SERIES(SIN, r), 1); }

// Each of these takes an `a` that is not negative and is below its limit. The limits keep the rounding error of
// a / pi within the margin of the polynomials.
#define HALF_TURN_LIMIT BY_TYPE(0x1p19f, 0x1p40)
#define QUARTER_TURN_LIMIT BY_TYPE(0x1p18f, 0x1p40)

TABLE(SIN_STEPS);
TABLE(COS_STEPS);

// sin(a), or its derivative, by the sum of a step and a small angle. A kernel that takes both shares all but the last
// five operations.
HELPER real stepped_sin(real a, bool derivative) {
    real key = muladd(a, R(M_1_PI * STEPS / 2), ROUNDER);
    real r = minus_pi_times(a, key - ROUNDER, R(2) / STEPS), z = r * r;
    real sine = PICK(SIN_STEPS, key), cosine = PICK(COS_STEPS, key);
    real value = derivative ? cosine : sine, rise = (derivative ? -sine : cosine) * r;
    return value + muladd(z, muladd(value, POLYNOMIAL(STEP_COS, z), rise * POLYNOMIAL(STEP_SIN, z)), rise);
}

// The angle within a quarter turn of 0 whose sine is sin(a), or its derivative.
HELPER real fold_angle(real a, bool derivative) {
    real shifted = derivative ? muladd(a, R(M_1_PI), R(0.5)) + ROUNDER : muladd(a, R(M_1_PI), ROUNDER);
    real n = derivative ? (shifted - ROUNDER) - R(0.5) : shifted - ROUNDER;
    return negate_if_odd(minus_pi_times(a, n, R(1)), bits_of(shifted));
}

HELPER real moderate_sin(real a, bool derivative) {
    return HAS_STEPS ? stepped_sin(a, derivative) : half_turn_sin(fold_angle(a, derivative));
}

// Returns r with a = r + quarters * pi / 2. Only the low bits of `quarters` count.
HELPER real reduce_quarters(real a, private real_bits *quarters) {
    real shifted = muladd(a, R(M_2_PI), ROUNDER);
    *quarters = bits_of(shifted);
    return minus_pi_times(a, shifted - ROUNDER, R(0.5));
}

// sin(r + quarters * pi / 2), and the cosine.
HELPER real quadrant_sincos(real r, real_bits quarters, private real *cosine) {
    real z = r * r, s = ODD_SERIES(OCTANT_SIN, r), c = muladd(z, POLYNOMIAL(OCTANT_COS, z), 1);
    *cosine = flip_sign((quarters & 1) ? s : c, (quarters + 1) << (REAL_BITS - 2));
    return flip_sign((quarters & 1) ? c : s, quarters << (REAL_BITS - 2));
}

// tan(r), or tan(r + pi / 2) if `turned`.
HELPER real quadrant_tan(real r, bool turned) {
    real above = BY_TYPE(r, SIGNED_SERIES(TAN_ABOVE, r)), z = r * r;
    real below = muladd(z, BY_TYPE(POLYNOMIAL(COT, z), POLYNOMIAL(TAN_BELOW, z)), 1);
    return (turned ? -below : above) / (turned ? above : below);
}

HELPER real moderate_tan(real a) {
    real_bits quarters;
    real r = reduce_quarters(a, &quarters);
    return quadrant_tan(r, quarters & 1);
}
