// The steps that exponential functions share. Each writes its argument as n log(2) + r with a small r.

// exp(x) is 0 or infinite once |x| passes this.
#define EXP_LIMIT BY_TYPE(110.0f, 760.0)

// The leading part of log(2) is short, so its product with an exponent is exact even without FMA.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefap-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, 0x1.cf79abc9e3b3ap-40)

// With AVX-512, double keeps tables of 16 in registers. Then n moves in steps of 1/16, which halves the polynomials,
// and `scale` ignores its fraction.
#define HAS_STEPS BY_TYPE(false, HAS_SCALE)
#define STEP_ROUNDER (HAS_STEPS ? ROUNDER / 16 : ROUNDER)

#if REAL_BITS == 64
static constant double exp_steps[16] = {EXP_STEPS}, exp_step_rests[16] = {EXP_STEP_RESTS};

// `sharp` halves the error, which makes powers such as 10^3 exact.
HELPER double stepped_exp(double r, double n, double polynomial, bool sharp) {
    double key = n + STEP_ROUNDER, step = __weft_pick(key, exp_steps);
    if (!sharp) return muladd(step * r, polynomial, step);
    return step + muladd(step * r, polynomial, __weft_pick(key, exp_step_rests));
}
#endif

// What to scale by n, in the base that the polynomial is named for.
#define WHOLE_EXP(name, r) muladd(POLYNOMIAL(name, r), r, 1)
#define REDUCED_EXP(name, r, n, sharp)                                                                                 \
    BY_TYPE(WHOLE_EXP(name, r), HAS_STEPS ? stepped_exp(r, n, POLYNOMIAL(STEP_##name, r), sharp) : WHOLE_EXP(name, r))

// The integer or step nearest to x * factor, as `rounder` chooses.
HELPER real nearest_product(real x, real factor, real rounder) { return muladd(x, factor, rounder) - rounder; }

HELPER real reduce_exp(real x, real rounder, private real *n) {
    *n = nearest_product(x, R(M_LOG2E), rounder);
    return muladd(*n, -LN2_LOW, muladd(*n, -LN2_HIGH, x));
}

HELPER real expm1_reduced(real r) { return muladd(POLYNOMIAL(EXPM1, r), r * r, r); }

// expm1(x) where 2^n is normal.
HELPER real expm1_moderate(real x) {
    real n, p = expm1_reduced(reduce_exp(x, ROUNDER, &n));
    real s = power_of_two(n);
    return muladd(s, p, s - 1);
}

// exp(a * b + rest) is the result scaled by n. The product is not rounded, and `rest` is small.
HELPER real exp_of_product(real a, real b, real rest, private real *n) {
    *n = nearest_product(muladd(a, b, rest), R(M_LOG2E), STEP_ROUNDER);
    real r = fused(a, b, *n * -LN2_HIGH) + muladd(*n, -LN2_LOW, rest);
    // Float is made sharp by the longer polynomial.
    return BY_TYPE(1 + expm1_reduced(r), REDUCED_EXP(EXP, r, *n, true));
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
    return scale(REDUCED_EXP(EXP2, r, n, false), n);
}
