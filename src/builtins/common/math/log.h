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

// Selects the entry for m in [1, 2). Both ends have entries of their own, so nothing cancels for arguments near 1.
HELPER real log_key(real m) { return muladd(m, STEPS - 1, ROUNDER); }

// log(x) as the result plus `rest`, to about 6 bits more than float or 11 more than double.
HELPER real extended_log(real x, private real *rest) {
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
