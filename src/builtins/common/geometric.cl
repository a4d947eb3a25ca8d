// The geometric functions.
#include "builtins/builtin.h"

#pragma OPENCL FP_CONTRACT ON

#define PRODUCTS(T)                                                                                                    \
    BUILTIN T dot(T a, T b) { return a * b; }                                                                          \
    BUILTIN T dot(T##2 a, T##2 b) { return a.x * b.x + a.y * b.y; }                                                    \
    BUILTIN T dot(T##3 a, T##3 b) { return dot(a.xy, b.xy) + a.z * b.z; }                                              \
    BUILTIN T dot(T##4 a, T##4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }                                            \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                                       \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
PRODUCTS(float)
PRODUCTS(double)

// A sum of squares outside [TINY, the largest number] has lost bits or overflowed. It is then taken again from the
// vector times UP or DOWN, powers of two. DOWN is no smaller than it must be, to keep small components.
#define NORMS(T, V, TINY, UP, DOWN)                                                                                    \
    BUILTIN T length(V v) {                                                                                            \
        T squares = dot(v, v), unscale = 1;                                                                            \
        if (UNLIKELY(squares < TINY | squares == INFINITY)) {                                                          \
            v *= squares < TINY ? UP : DOWN;                                                                           \
            unscale = squares < TINY ? 1 / UP : 1 / DOWN;                                                              \
            squares = dot(v, v);                                                                                       \
        }                                                                                                              \
        return __builtin_elementwise_sqrt(squares) * unscale;                                                          \
    }                                                                                                                  \
    BUILTIN V normalize(V v) {                                                                                         \
        T squares = dot(v, v);                                                                                         \
        if (UNLIKELY(squares < TINY | squares == INFINITY)) {                                                          \
            v *= squares < TINY ? UP : DOWN;                                                                           \
            V infinities = __builtin_elementwise_abs(v) == (T)INFINITY ? (V)1 : (V)0;                                  \
            v = dot(v, v) == INFINITY ? __builtin_elementwise_copysign(infinities, v) : v;                             \
            squares = dot(v, v) == 0 ? 1 : dot(v, v);                                                                  \
        }                                                                                                              \
        return v * rsqrt(squares);                                                                                     \
    }                                                                                                                  \
    BUILTIN T distance(V a, V b) { return length(a - b); }

#define FLOAT_AND_HALF(N)                                                                                              \
    NORMS(float, float##N, 0x1p-100f, 0x1p90f, 0x1p-66f)                                                               \
    BUILTIN float fast_length(float##N v) { return __builtin_elementwise_sqrt(dot(v, v)); }                            \
    BUILTIN float fast_distance(float##N a, float##N b) { return fast_length(a - b); }                                 \
    BUILTIN float##N fast_normalize(float##N v) { return v * (dot(v, v) < FLT_MIN ? 1 : half_rsqrt(dot(v, v))); }      \
    BUILTIN float relaxed_length(float##N v) { return fast_length(v); }                                                \
    BUILTIN float relaxed_distance(float##N a, float##N b) { return fast_distance(a, b); }                             \
    BUILTIN half dot(half##N a, half##N b) { return dot(convert_float##N(a), convert_float##N(b)); }                   \
    BUILTIN half length(half##N v) { return fast_length(convert_float##N(v)); }                                        \
    BUILTIN half distance(half##N a, half##N b) { return fast_distance(convert_float##N(a), convert_float##N(b)); }    \
    BUILTIN half##N normalize(half##N v) { return convert_half##N(normalize(convert_float##N(v))); }

#define GEOMETRIC(N) FLOAT_AND_HALF(N) NORMS(double, double##N, 0x1p-900, 0x1p600, 0x1p-514)
GEOMETRIC()
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return (half4)(cross(a.xyz, b.xyz), 0); }
