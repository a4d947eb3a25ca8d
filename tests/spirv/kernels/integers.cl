#include "common.h"

KERNEL {
    BEGIN;
    int s = x, t = y;
    long l = upsample(s, y);
    KEEP(x + y), KEEP(x - y), KEEP(x * y), KEEP(x / (y >> 20 | 1)), KEEP(x % (y >> 20 | 1));
    KEEP(s / (t >> 20 | 2)), KEEP(s % (t >> 20 | 2)), KEEP(x << y), KEEP(x >> y), KEEP(s >> y), KEEP(~x & y | z ^ x);
    KEEP(x < y), KEEP(s < t), KEEP(x >= y), KEEP(s >= t), KEEP((x & 1) == (y & 1)), KEEP(s > 0 && t <= 0);
    KEEP(abs(s)), KEEP(abs(x)), KEEP(abs_diff(s, t)), KEEP(abs_diff(x, y)), KEEP(add_sat(s, t)), KEEP(add_sat(x, y));
    KEEP(sub_sat(s, t)), KEEP(sub_sat(x, y)), KEEP(hadd(s, t)), KEEP(hadd(x, y)), KEEP(rhadd(s, t)), KEEP(rhadd(x, y));
    KEEP(min(s, t)), KEEP(min(x, y)), KEEP(max(s, t)), KEEP(max(x, y)), KEEP(clamp(s, -9, 1 << 30));
    KEEP(clamp(x, 9u, 3u << 30)), KEEP(mul_hi(s, t)), KEEP(mul_hi(x, y)), KEEP(mad_hi(s, t, s)), KEEP(mad_hi(x, y, z));
    KEEP(mad_sat(s >> 15, t >> 15, s)), KEEP(mad_sat(x >> 15, y >> 16, z)), KEEP(mul24(s >> 9, t >> 9));
    KEEP(mad24(x >> 9, y >> 9, z)), KEEP(clz(x >> y)), KEEP(ctz(x << y)), KEEP(popcount(x)), KEEP(rotate(x, y));
    KEEP_LONG(l), KEEP_LONG(l >> y), KEEP_LONG(mul_hi(l, l)), KEEP((char)x), KEEP((ushort)x);
    KEEP(bitselect(x, y, z)), KEEP(select(x, y, z & 1));
    KEEP(convert_uchar_sat(s >> 22)), KEEP(convert_short_sat(x >> 16));
    KEEP(convert_uint_sat(s)), KEEP(convert_int_sat(x));
}
