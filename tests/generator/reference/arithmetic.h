// Integer and floating-point functions, and conversions.
#pragma once

#define BY_ELEMENT(n, R, result)                                                                                       \
    R##n r;                                                                                                            \
    for (int i = 0; i < n; i++) r[i] = result;                                                                         \
    return r;

#define VECTOR_1(n, R, name, T)                                                                                        \
    BUILTIN R##n name(T##n a) { BY_ELEMENT(n, R, name(a[i])) }
#define VECTOR_2(n, R, name, T)                                                                                        \
    BUILTIN R##n name(T##n a, T##n b) { BY_ELEMENT(n, R, name(a[i], b[i])) }
#define VECTOR_3(n, R, name, T)                                                                                        \
    BUILTIN R##n name(T##n a, T##n b, T##n c) { BY_ELEMENT(n, R, name(a[i], b[i], c[i])) }

#define UNARY(R, name, T, result)                                                                                      \
    BUILTIN R name(T a) { return result; }                                                                             \
    EACH_WIDTH(VECTOR_1, R, name, T)
#define BINARY(R, name, T, result)                                                                                     \
    BUILTIN R name(T a, T b) { return result; }                                                                        \
    EACH_WIDTH(VECTOR_2, R, name, T)
#define TERNARY(R, name, T, result)                                                                                    \
    BUILTIN R name(T a, T b, T c) { return result; }                                                                   \
    EACH_WIDTH(VECTOR_3, R, name, T)

#define BITS(T) (8 * (int)sizeof(T))
#define LIMITED(x, least, greatest) ((x) < (least) ? (least) : (x) > (greatest) ? (greatest) : (x))

#define INTEGER_FUNCTIONS(T, U, least, greatest, Wide)                                                                 \
    UNARY(U, abs, T, a < 0 ? -(U)a : a)                                                                                \
    UNARY(T, popcount, T, __builtin_popcountg((U)a))                                                                   \
    UNARY(T, clz, T, __builtin_clzg((U)a, BITS(T)))                                                                    \
    UNARY(T, ctz, T, __builtin_ctzg((U)a, BITS(T)))                                                                    \
    BINARY(U, abs_diff, T, a < b ? (U)b - (U)a : (U)a - (U)b)                                                          \
    BINARY(T, min, T, a < b ? a : b)                                                                                   \
    BINARY(T, max, T, a > b ? a : b)                                                                                   \
    BINARY(T, add_sat, T, LIMITED((__int128)a + b, least, greatest))                                                   \
    BINARY(T, sub_sat, T, LIMITED((__int128)a - b, least, greatest))                                                   \
    BINARY(T, hadd, T, ((Wide)a + b) >> 1)                                                                             \
    BINARY(T, rhadd, T, ((Wide)a + b + 1) >> 1)                                                                        \
    BINARY(T, mul_hi, T, ((Wide)a * b) >> BITS(T))                                                                     \
    BINARY(T, rotate, T, (ulong)(U)a << (U)b % BITS(T) | (ulong)(U)a >> (U)(0 - (U)b) % BITS(T))                       \
    TERNARY(T, clamp, T, LIMITED(a, b, c))                                                                             \
    TERNARY(T, mad_sat, T, LIMITED(((Wide)a * b) + c, least, greatest))                                                \
    TERNARY(T, mad_hi, T, (U)mul_hi(a, b) + (U)c)                                                                      \
    TERNARY(T, bitselect, T, (a & ~c) | (b & c))
EACH_INTEGER(INTEGER_FUNCTIONS)

// Double holds more than twice the bits of the others, so a square root is not spoiled by rounding twice.
#define REAL_FUNCTIONS(T, ...)                                                                                         \
    UNARY(T, fabs, T, __builtin_fabs(a))                                                                               \
    UNARY(T, floor, T, __builtin_floor(a))                                                                             \
    UNARY(T, ceil, T, __builtin_ceil(a))                                                                               \
    UNARY(T, trunc, T, __builtin_trunc(a))                                                                             \
    UNARY(T, rint, T, __builtin_rint(a))                                                                               \
    UNARY(T, round, T, __builtin_round(a))                                                                             \
    UNARY(T, sqrt, T, __builtin_sqrt(a))                                                                               \
    UNARY(T, logb, T, __builtin_logb(a))                                                                               \
    BINARY(T, fmin, T, __builtin_fmin(a, b))                                                                           \
    BINARY(T, fmax, T, __builtin_fmax(a, b))                                                                           \
    BINARY(T, fmod, T, __builtin_fmod(a, b))                                                                           \
    BINARY(T, fdim, T, a <= b ? 0 : a - b)                                                                             \
    BINARY(T, copysign, T, __builtin_copysign(a, b))                                                                   \
    BUILTIN T ldexp(T a, int b) { return __builtin_ldexp(a, b); }                                                      \
    BUILTIN int isnan(T a) { return __builtin_isnan(a); }                                                              \
    BUILTIN int isinf(T a) { return __builtin_isinf(a) != 0; }                                                         \
    BUILTIN int isfinite(T a) { return __builtin_isfinite(a); }                                                        \
    BUILTIN int isnormal(T a) { return __builtin_isnormal(a); }
EACH_REAL(REAL_FUNCTIONS)
TERNARY(float, fma, float, __builtin_fmaf(a, b, c))
TERNARY(double, fma, double, __builtin_fma(a, b, c))

#define VECTOR_SELECT(n, T, U)                                                                                         \
    BUILTIN T##n select(T##n a, T##n b, U##n c) { BY_ELEMENT(n, T, c[i] >> (BITS(U) - 1) ? b[i] : a[i]) }
#define VECTOR_SHUFFLE(n, T, U)                                                                                        \
    BUILTIN T##n shuffle(T##n a, U##n b) { BY_ELEMENT(n, T, a[b[i] % n]) }
#define CHOICES(T, U, ...)                                                                                             \
    BUILTIN T select(T a, T b, U c) { return c ? b : a; }                                                              \
    EACH_WIDTH(VECTOR_SELECT, T, U)                                                                                    \
    EACH_WIDTH(VECTOR_SHUFFLE, T, U)
EACH_INTEGER(CHOICES)
EACH_REAL(CHOICES)

#define VECTOR_TRUTHS(n, T)                                                                                            \
    BUILTIN int any(T##n a) { return __builtin_reduce_or(a) < 0; }                                                     \
    BUILTIN int all(T##n a) { return __builtin_reduce_and(a) < 0; }
#define TRUTHS(T, ...) EACH_WIDTH(VECTOR_TRUTHS, T)
EACH_INTEGER(TRUTHS)

// ---- Conversions ----

#define VECTOR_CONVERSION(n, T, suffix, S)                                                                             \
    BUILTIN T##n convert_##T##n##suffix(S##n a) { BY_ELEMENT(n, T, convert_##T##suffix(a[i])) }
#define CONVERSION(T, suffix, S, result)                                                                               \
    BUILTIN T convert_##T##suffix(S a) { return result; }                                                              \
    EACH_WIDTH(VECTOR_CONVERSION, T, suffix, S)

#define FROM_INTEGERS(F, ...)                                                                                          \
    F(char, __VA_ARGS__)                                                                                               \
    F(uchar, __VA_ARGS__)                                                                                              \
    F(short, __VA_ARGS__)                                                                                              \
    F(ushort, __VA_ARGS__) F(int, __VA_ARGS__) F(uint, __VA_ARGS__) F(long, __VA_ARGS__) F(ulong, __VA_ARGS__)
#define FROM_REALS(F, ...) F(half, __VA_ARGS__) F(float, __VA_ARGS__) F(double, __VA_ARGS__)

#define SATURATED(T, x, least, greatest)                                                                               \
    (a != a ? 0 : (x) <= (least) ? (least) : (x) >= (greatest) ? (greatest) : (T)(x))
#define PLAIN(S, T) CONVERSION(T, , S, a)
#define SATURATING(S, T, least, greatest) CONVERSION(T, _sat, S, LIMITED((__int128)a, least, greatest))
#define ROUNDING(S, T, least, greatest)                                                                                \
    CONVERSION(T, _sat, S, SATURATED(T, (double)a, least, greatest))                                                   \
    CONVERSION(T, _sat_rte, S, convert_##T##_sat(rint(a)))                                                             \
    CONVERSION(T, _sat_rtp, S, convert_##T##_sat(ceil(a)))                                                             \
    CONVERSION(T, _sat_rtn, S, convert_##T##_sat(floor(a)))
#define TO_INTEGER(T, U, least, greatest, Wide)                                                                        \
    FROM_INTEGERS(PLAIN, T) FROM_INTEGERS(SATURATING, T, least, greatest) FROM_REALS(ROUNDING, T, least, greatest)
#define TO_REAL(T, ...) FROM_INTEGERS(PLAIN, T) FROM_REALS(PLAIN, T)
EACH_INTEGER(TO_INTEGER)
EACH_REAL(TO_REAL)
