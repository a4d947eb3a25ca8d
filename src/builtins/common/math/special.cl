// The error and gamma functions.
#include "builtins/common/math/real.h"

#include "builtins/common/math/exp.h"
#include "builtins/common/math/log.h"

BUILTIN real erf(real x) {
    real a = at_most(magnitude(x), BY_TYPE(4, 6));
    return with_sign(expm1_moderate(a * POLYNOMIAL(ERF, BY_TYPE(a, a - 1))), x);
}

BUILTIN real erfc(real x) {
    const real centre = BY_TYPE(2, 4);
    real a = at_most(magnitude(x), BY_TYPE(10.5f, 28.0));
    real inverse = 1 / (a + centre);
    real n, gaussian = exp_of_product(-a, a, R(-0.0), &n);
    real result = scale(gaussian * inverse * POLYNOMIAL(ERFC, muladd(a + a, inverse, -1)), n);
    return x == 0 ? 1 : x < 0 ? 2 - result : result;
}

// Gamma is computed in double for both types: by recurrence below this magnitude, and by Stirling's series above.
#if REAL_BITS == 64
#define STIRLING_FROM 16

// gamma(x) = product / (1 + excess) for x > 1/2, and 1 / (product * (1 + excess)) otherwise. All factors are exact.
HELPER double gamma_recurrence(double x, private double *excess) {
    double n = nearest(x), f = x - n, product = 1;
    *excess = f * POLYNOMIAL(INVERSE_GAMMA, f);
    for (double k = n > 0 ? 1 : n, end = n > 0 ? n : 1; k < end; k++) product *= f + k;
    return product;
}

// log gamma(a) - (a - 1/2) log(a) + a - log(2 pi) / 2
HELPER double stirling_series(double a) {
    double t = 1 / a;
    return t * HORNER(t * t, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360);
}

HELPER bool is_pole(double x) { return (x <= 0) & (nearest(x) == x); }

HELPER double large_gamma(double x) {
    const double sqrt_two_pi = 2.5066282746310005;
    double a = at_most(magnitude(x), 200), rest, logarithm = extended_log(a, &rest);
    // Both subtractions are exact.
    double y = a - 0.5;
    double n, p = exp_of_product(y, logarithm - 1, muladd(y, rest, stirling_series(a)) - 0.5, &n);
    p *= sqrt_two_pi;
    return x > 0 ? scale(p, n) : scale(M_PI / (p * a * sinpi(x)), -__builtin_elementwise_floor(n));
}

BUILTIN double tgamma(double x) {
    double result;
    if (magnitude(x) < STIRLING_FROM) {
        double excess, product = gamma_recurrence(x, &excess);
        result = x > 0.5 ? product / (1 + excess) : 1 / muladd(product, excess, product);
    } else {
        result = large_gamma(x);
    }
    return x == 0 ? 1 / x : is_pole(x) ? NAN : result;
}

BUILTIN double lgamma_r(double x, int *sign) {
    const double log_sqrt_two_pi = 0.9189385332046728;
    double a = magnitude(x), result, signed_part = 1;
    if (a < STIRLING_FROM) {
        double excess;
        signed_part = gamma_recurrence(x, &excess);
        result = log(magnitude(signed_part));
        result = (x > 0.5 ? result : -result) - log1p(excess);
    } else {
        result = muladd(a - 0.5, log(a) - 1, stirling_series(a) + (log_sqrt_two_pi - 0.5));
        if (x < 0) {
            signed_part = sinpi(x);
            result = log(M_PI / magnitude(signed_part * a)) - result;
        }
    }
    *sign = is_pole(x) ? 0 : signed_part < 0 ? -1 : 1;
    return is_pole(x) ? INFINITY : result;
}

BUILTIN double lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

BUILTIN float tgamma(float x) { return (float)tgamma((double)x); }
BUILTIN float lgamma(float x) { return (float)lgamma((double)x); }
BUILTIN float lgamma_r(float x, int *sign) { return (float)lgamma_r((double)x, sign); }
#endif

#include "builtins/common/math/repeat.h"
