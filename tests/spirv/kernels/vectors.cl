#include "common.h"
#pragma OPENCL FP_CONTRACT OFF

#define KEEP_4(vector)                                                                                                 \
    vstore4(as_uint4(vector), 0, next);                                                                                \
    next += 4

KERNEL {
    BEGIN;
    uint4 u = vload4(id, in);
    float4 f = (float4)(a, b, c, 2), g = f.wzyx * a;
    float3 h = cross(f.xyz, g.xyz);
    KEEP_4(u + u.yxwz);
    KEEP_4(g);
    KEEP_4((float4)(h, dot(f, g)));
    KEEP_4(f < g);
    KEEP_4(f < g ? f : g);
    KEEP_4(select(f, g, u));
    KEEP_4(fmax(f, 0.5f));
    KEEP_4(clamp(as_int4(u), -5, 1 << 30));
    KEEP_4(ldexp(f, 3));
    KEEP_4(normalize(f));
    KEEP_4(isnan(f / f.yyyy));
    KEEP_4(shuffle(f, u));
    KEEP_4(shuffle2(f, g, u));
    KEEP_4(convert_int4_rtp(f));
    KEEP_4(rotate(as_uchar16(u), (uchar16)3));
    KEEP_4((uchar16)(as_uchar16(u).odd, as_uchar8(u.zw)));
    KEEP(any(as_int4(u))), KEEP(all(as_int4(u))), KEEP_FLOAT(length(h)), KEEP_FLOAT(distance(f.xy, g.zw));
    u[x & 3] = z;
    KEEP(u[y & 3]);
    vstore_half4_rtz(f, 0, (global half *)next);
    vstorea_half3(h, 1, (global half *)next);
    vstore_half(a, 7, (global half *)next);
    float4 back = vload_half4(1, (global half *)next) + vload_half(0, (global half *)next);
    next += 4;
    KEEP_4(back);
}
