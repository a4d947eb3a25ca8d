// The steps that logarithms and powers share. Each starts from x = (1 + f) 2^e. It needs exp.h.

// log(1 + f) - f
HELPER real log_excess(real f) {
#if REAL_BITS == 32
    return f * f * POLYNOMIAL(LOG, f);
#else
    // The series in s = f / (1 + f / 2) has a third of the terms, and s = f - s f / 2 keeps its rounding small.
    real s = f / muladd(f, 0.5, 1), z = s * s;
    return s * muladd(z, POLYNOMIAL(ATANH, z), -0.5 * f);
#endif
}

#if REAL_BITS == 64
static constant double log_inverses[16] = {LOG_INVERSES};
static constant double log_steps[16] = {LOG_STEPS}, log_step_rests[16] = {LOG_STEP_RESTS};

// extended_log by tables, in two thirds of the operations and with no division.
HELPER double stepped_log(double x, private double *rest) {
    double e, m = decompose_centred(x, &e), key = m + STEP_ROUNDER;
    double r = muladd(m, __weft_pick(key, log_inverses), -1), half_r = -0.5 * r;
    double base = muladd(e, LN2_HIGH, __weft_pick(key, log_steps));
    double linear = base + r, quadratic = muladd(half_r, r, linear);
    double lost = ((base - linear) + r) + muladd(half_r, r, linear - quadratic);
    // Evaluating in pairs shortens the longest chain of pow.
    const double c[] = {STEP_LOG_64};
    double z = r * r;
    double tail = HORNER(z, muladd(c[1], r, c[0]), muladd(c[3], r, c[2]), muladd(c[5], r, c[4]), muladd(c[7], r, c[6]),
                         muladd(c[9], r, c[8]));
    *rest = muladd(z * r, tail, lost + muladd(e, LN2_LOW, __weft_pick(key, log_step_rests)));
    return quadratic;
}
#endif

// log |x| as the result plus `rest`, to about 6 bits more than float or 11 more than double.
HELPER real extended_log(real x, private real *rest) {
#if REAL_BITS == 64
    if (HAS_STEPS) return stepped_log(x, rest);
#endif
    real e, f = decompose_centred(x, &e) - 1;
    real inverse = 1 / muladd(f, R(0.5), 1);
    real s = f * inverse, z = s * s;
    real s_rest = fused(s, R(-0.5) * f, f - s) * inverse;
    real sum = muladd(e, LN2_HIGH, s);
    real small = (muladd(e, LN2_HIGH, -sum) + s) + muladd(e, LN2_LOW, muladd(s_rest, R(0.25) * z, s_rest));
#if REAL_BITS == 32
    *rest = muladd(z * s, POLYNOMIAL(ATANH, z), small);
    return sum;
#else
    // With exponents up to 709, the cubic term needs extra precision too.
    const double twelfth = 1.0 / 12, twelfth_rest = 0x1.5555555555555p-58;
    double cube = z * s, cube_rest = muladd(fused(s, s, -z), s, fused(z, s, -cube));
    double longer = muladd(cube, twelfth, sum);
    small += muladd(cube_rest, twelfth, fused(cube, twelfth, sum - longer));
    *rest = muladd(cube, muladd(z, POLYNOMIAL(ATANH_REST, z), twelfth_rest), small);
    return longer;
#endif
}

// log(1 + x) + doublings * log(2)
HELPER real log_one_plus(real x, real doublings) {
    real u = 1 + x;
    real e, f = decompose_centred(u, &e) - 1;
    e += doublings;
    real lost = (x - (u - 1)) / u;
    real sum = muladd(e, LN2_HIGH, f + (log_excess(f) + muladd(e, LN2_LOW, lost)));
    return is_positive_finite(u) ? sum : u < 0 ? NAN : e;
}
