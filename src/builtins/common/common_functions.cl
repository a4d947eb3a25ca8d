// The common functions.
#include "builtins/builtin.h"

#pragma OPENCL FP_CONTRACT ON

// W is the type that intermediate results have.
#define COMMON(T, W)                                                                                                   \
    BUILTIN T max(T x, T y) { return x < y ? y : x; }                                                                  \
    BUILTIN T min(T x, T y) { return y < x ? y : x; }                                                                  \
    BUILTIN T clamp(T x, T low, T high) { return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high); } \
    BUILTIN T relaxed_clamp(T x, T low, T high) {                                                                      \
        T above = x > low ? x : low;                                                                                   \
        return above < high ? above : high;                                                                            \
    }                                                                                                                  \
    BUILTIN T degrees(T x) { return (W)(180 / M_PI) * x; }                                                             \
    BUILTIN T radians(T x) { return (W)(M_PI / 180) * x; }                                                             \
    BUILTIN T mix(T x, T y, T a) { return x + ((W)y - x) * a; }                                                        \
    BUILTIN T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                                                     \
    BUILTIN T sign(T x) { return x > 0 ? (T)1 : x < 0 ? (T) - 1 : x == 0 ? x : (T)0; }                                 \
    BUILTIN T smoothstep(T edge0, T edge1, T x) {                                                                      \
        W t = relaxed_clamp(((W)x - edge0) / ((W)edge1 - edge0), (W)0, (W)1);                                          \
        return t * t * (3 - 2 * t);                                                                                    \
    }
COMMON(float, float)
COMMON(double, double)
COMMON(half, float)
