// The steps that sine, cosine and tangent share.

HELPER real odd_series(real r, real z, real polynomial) { return muladd(r * z, polynomial, r); }
#define ODD_SERIES(name, r) odd_series(r, (r) * (r), POLYNOMIAL(name, (r) * (r)))

// a - n * part * pi, where `part` is a power of two.
HELPER real minus_pi_times(real a, real n, real part) {
    a = fused(n, -part * R(M_PI), a);
    a = fused(n, -part * PI_REST, a);
    return muladd(n, -part * PI_REST_REST, a);
}

HELPER real negate_if_odd(real x, real_bits count) { return flip_sign(x, count << (REAL_BITS - 1)); }

// Rounding could take the series past 1, where programs that go on to acos or sqrt(1 - s^2) would get NaN.
HELPER real half_turn_sin(real r) { return within(ODD_SERIES(SIN, r), 1); }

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

HELPER real moderate_sin(real a) {
    if (HAS_STEPS) return stepped_sin(a, false);
    real shifted = muladd(a, R(M_1_PI), ROUNDER);
    real r = minus_pi_times(a, shifted - ROUNDER, R(1));
    return negate_if_odd(half_turn_sin(r), bits_of(shifted));
}

HELPER real moderate_cos(real a) {
    if (HAS_STEPS) return stepped_sin(a, true);
    real shifted = muladd(a, R(M_1_PI), R(0.5)) + ROUNDER;
    real r = minus_pi_times(a, (shifted - ROUNDER) - R(0.5), R(1));
    return negate_if_odd(half_turn_sin(r), bits_of(shifted));
}

// Returns r with a = r + quarters * pi / 2. Only the low bits of `quarters` count.
HELPER real reduce_quarters(real a, private real_bits *quarters) {
    real shifted = muladd(a, R(M_2_PI), ROUNDER);
    *quarters = bits_of(shifted);
    return minus_pi_times(a, shifted - ROUNDER, R(0.5));
}

// sin(r + quarters * pi / 2)
HELPER real quadrant_sin(real r, real_bits quarters) {
    real z = r * r;
    real sine = ODD_SERIES(OCTANT_SIN, r), cosine = muladd(z, POLYNOMIAL(OCTANT_COS, z), 1);
    return negate_if_odd((quarters & 1) ? cosine : sine, quarters >> 1);
}

// tan(r), or tan(r + pi / 2) if `turned`.
HELPER real quadrant_tan(real r, bool turned) {
    real z = r * r, r_cot = muladd(z, POLYNOMIAL(COT, z), 1);
    return (turned ? -r_cot : r) / (turned ? r : r_cot);
}

HELPER real moderate_tan(real a) {
    real_bits quarters;
    real r = reduce_quarters(a, &quarters);
    return quadrant_tan(r, quarters & 1);
}
