// The steps that exponential functions share. Each writes its argument as n log(2) + r with a small r.

// exp(x) is 0 or infinite once |x| passes this.
#define EXP_LIMIT BY_TYPE(110.0f, 760.0)

// The leading part of log(2) is short, so its product with an exponent is exact even without FMA.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefap-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, 0x1.cf79abc9e3b3ap-40)

// With tables, n moves in steps, and `scale` ignores its fraction. The key of n is n + STEP_ROUNDER.
#define STEP_ROUNDER (HAS_STEPS ? ROUNDER / STEPS : ROUNDER)

TABLE(EXP_STEPS);
TABLE(EXP_STEP_RESTS);

// `sharp` halves the error, which makes powers such as 10^3 exact.
HELPER real stepped_exp(real r, real key, real polynomial, bool sharp) {
    real step = PICK(EXP_STEPS, key);
    if (!sharp) return muladd(step * r, polynomial, step);
    return step + muladd(step * r, polynomial, PICK(EXP_STEP_RESTS, key));
}

// What to scale by n, in the base that the polynomial is named for.
#define WHOLE_EXP(name, r) muladd(POLYNOMIAL(name, r), r, 1)
#define REDUCED_EXP(name, r, key, sharp)                                                                               \
    (HAS_STEPS ? stepped_exp(r, key, POLYNOMIAL(STEP_##name, r), sharp) : WHOLE_EXP(name, r))

HELPER real minus_ln2_times(real x, real n) { return muladd(n, -LN2_LOW, muladd(n, -LN2_HIGH, x)); }

// The polynomials for steps are positive everywhere, so a huge argument gives infinity without a limit.
HELPER real limited(real x, real limit) { return HAS_STEPS ? at_least(x, -limit) : within(x, limit); }

// exp(x) is the result scaled by n.
HELPER real unscaled_exp(real x, private real *n) {
    real key = muladd(x, R(M_LOG2E), STEP_ROUNDER);
    *n = key - STEP_ROUNDER;
    real r = minus_ln2_times(x, *n);
    return REDUCED_EXP(EXP, r, key, false);
}

// Returns r, for an integer n.
HELPER real reduce_exp(real x, private real *n) {
    *n = muladd(x, R(M_LOG2E), ROUNDER) - ROUNDER;
    return minus_ln2_times(x, *n);
}

HELPER real expm1_reduced(real r) { return muladd(POLYNOMIAL(EXPM1, r), r * r, r); }

// expm1(x) where 2^n is normal. Its error grows with n, so it serves functions that level off.
HELPER real expm1_moderate(real x) {
    real key = muladd(x, R(M_LOG2E), ROUNDER + BIAS);
    real p = expm1_reduced(muladd(key - (ROUNDER + BIAS), R(-M_LN2), x));
    real s = from_bits(bits_of(key) << FRACTION_BITS);
    return muladd(s, p, s - 1);
}

// exp(a * b + rest) is the result scaled by n. The product is not rounded, and `rest` is small.
HELPER real exp_of_product(real a, real b, real rest, private real *n) {
    const real rounder = BY_TYPE(ROUNDER, STEP_ROUNDER);
    real key = muladd(muladd(a, b, rest), R(M_LOG2E), rounder);
    *n = key - rounder;
    real r = fused(a, b, *n * -LN2_HIGH) + muladd(*n, -LN2_LOW, rest);
    // Float is made sharp by the longer polynomial.
    return BY_TYPE(1 + expm1_reduced(r), REDUCED_EXP(EXP, r, key, true));
}

// Splits x into n and a fraction for exp2. The scale instruction needs no limit: a huge or infinite n decides its
// result alone.
HELPER real reduce_exp2(real x, private real *n) {
    if (!HAS_SCALE) x = within(x, BY_TYPE(160, 1100));
    *n = HAS_STEPS ? (x + STEP_ROUNDER) - STEP_ROUNDER : nearest(x);
    return x - *n;
}

HELPER real base_two_exp(real x) {
    real n, r = reduce_exp2(x, &n);
    return scale(REDUCED_EXP(EXP2, r, x + STEP_ROUNDER, false), n);
}
