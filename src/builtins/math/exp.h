// The steps that exponential functions share. Each writes its argument as n log(2) + r with a small r.

// exp(x) is 0 or infinite once |x| passes this.
#define EXP_LIMIT BY_TYPE(110.0f, 760.0)

// The integer nearest to x * factor.
HELPER real nearest_product(real x, real factor) { return muladd(x, factor, ROUNDER) - ROUNDER; }

// The leading part of log(2) is short, so its product with an exponent is exact even without FMA.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)

HELPER real reduce_exp(real x, private real *n) {
    *n = nearest_product(x, R(M_LOG2E));
    return muladd(*n, -LN2_LOW, muladd(*n, -LN2_HIGH, x));
}

HELPER real exp_reduced(real r) { return muladd(POLYNOMIAL(EXP, r), r, 1); }
HELPER real expm1_reduced(real r) { return muladd(POLYNOMIAL(EXPM1, r), r * r, r); }

// expm1(x) where 2^n is normal.
HELPER real expm1_moderate(real x) {
    real n, p = expm1_reduced(reduce_exp(x, &n));
    real s = power_of_two(n);
    return muladd(s, p, s - 1);
}

// exp(a * b + rest) is the result times 2^n. The product is not rounded, and `rest` is small.
HELPER real exp_of_product(real a, real b, real rest, private real *n) {
    *n = nearest_product(muladd(a, b, rest), R(M_LOG2E));
    return exp_reduced(fused(a, b, *n * -LN2_HIGH) + muladd(*n, -LN2_LOW, rest));
}

// Splits x into an integer and a fraction for exp2. The scale instruction needs no limit: an infinite n decides
// its result alone.
HELPER real reduce_exp2(real x, private real *n) {
    if (!HAS_SCALE) x = within(x, BY_TYPE(160, 1100));
    *n = nearest(x);
    return x - *n;
}

HELPER real base_two_exp(real x) {
    real n, r = reduce_exp2(x, &n);
    return scale(muladd(POLYNOMIAL(EXP2, r), r, 1), n);
}
