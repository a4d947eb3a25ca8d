#include "common.h"
#pragma OPENCL FP_CONTRACT OFF

KERNEL {
    BEGIN;
    float whole, nan_or_c = x & 1 ? NAN : c;
    int power;
    KEEP_FLOAT(a + b), KEEP_FLOAT(a - b), KEEP_FLOAT(a * b), KEEP_FLOAT(a / b), KEEP_FLOAT(-a);
    KEEP(a < nan_or_c), KEEP(!(a >= nan_or_c)), KEEP(a != nan_or_c), KEEP(isnan(nan_or_c)), KEEP(isinf(a * 1e38f));
    KEEP(isfinite(a * 1e38f)), KEEP(isnormal(a * 1e-38f)), KEEP(signbit(a)), KEEP(isunordered(a, nan_or_c));
    KEEP_FLOAT(sin(a)), KEEP_FLOAT(exp(a)), KEEP_FLOAT(log(c)), KEEP_FLOAT(pow(c, a)), KEEP_FLOAT(atan2(a, b));
    KEEP_FLOAT(sqrt(c)), KEEP_FLOAT(rsqrt(c)), KEEP_FLOAT(fma(a, b, c)), KEEP_FLOAT(fmod(a, b)), KEEP_FLOAT(rint(a));
    KEEP_FLOAT(fract(a, &whole)), KEEP_FLOAT(whole), KEEP_FLOAT(frexp(a, &power)), KEEP(power), KEEP(ilogb(a));
    KEEP_FLOAT(remquo(a, b, &power)), KEEP(power), KEEP_FLOAT(ldexp(a, (int)y % 9)), KEEP_FLOAT(pown(a, 3));
    KEEP_FLOAT(native_exp(a)), KEEP_FLOAT(half_divide(a, b)), KEEP_FLOAT(clamp(a, -c, c)), KEEP_FLOAT(max(a, b));
    KEEP_FLOAT(mix(a, b, c)), KEEP_FLOAT(step(a, b)), KEEP_FLOAT(smoothstep(-9.0f, 9.0f, a)), KEEP_FLOAT(sign(a));
    KEEP((int)a), KEEP(c * 1e9f), KEEP(convert_int_rte(a)), KEEP(convert_int_rtp(a)), KEEP(convert_int_rtn(a));
    KEEP(convert_uchar_sat(a * 99)), KEEP(convert_int_sat_rte(a * 1e9f)), KEEP_FLOAT(convert_float_rtz(x));
    KEEP_FLOAT(convert_float_rtn((int)x)), KEEP_FLOAT(convert_float_rtp((double)a * b)), KEEP_FLOAT(cos((double)a));
}
