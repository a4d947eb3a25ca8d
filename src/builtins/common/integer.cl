// Integer functions, extended bit operations and integer dot products.
#include "builtins/builtin.h"

#define ANY_SIGN(T, S, U, BITS)                                                                                        \
    BUILTIN T min(T x, T y) { return __builtin_elementwise_min(x, y); }                                                \
    BUILTIN T max(T x, T y) { return __builtin_elementwise_max(x, y); }                                                \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                                             \
    BUILTIN U abs(T x) { return x < 0 ? 0 - (U)x : (U)x; }                                                             \
    BUILTIN U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }                                               \
    BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }                                        \
    BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }                                        \
    BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                                      \
    BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                                                     \
    BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS); }                                                          \
    BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS); }                                                          \
    BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }                                                      \
    BUILTIN T rotate(T x, T count) { return __builtin_rotateleft##BITS(x, count); }                                    \
    BUILTIN T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                                                 \
    BUILTIN T bit_reverse(T x) { return __builtin_bitreverse##BITS(x); }                                               \
    BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {                                             \
        U field = (count >= BITS ? (U) - 1 : ((U)1 << count) - 1) << offset;                                           \
        return (base & ~field) | ((U)insert << offset & field);                                                        \
    }                                                                                                                  \
    BUILTIN S bitfield_extract_signed(T x, uint offset, uint count) {                                                  \
        return count ? (S)((U)x << (BITS - offset - count)) >> (BITS - count) : 0;                                     \
    }                                                                                                                  \
    BUILTIN U bitfield_extract_unsigned(T x, uint offset, uint count) {                                                \
        return count ? (U)((U)x << (BITS - offset - count)) >> (BITS - count) : 0;                                     \
    }
FOR_INTEGERS(ANY_SIGN)

// W is twice as wide as T.
#define WIDENING(T, U, W, UW)                                                                                          \
    BUILTIN T mul_hi(T x, T y) { return (UW)x * (W)y >> 8 * sizeof(T); }                                               \
    BUILTIN T mad_sat(T x, T y, T z) { return clamp((W)((ulong)x * y + z), (W)LOWEST(T), (W)HIGHEST(T)); }             \
    BUILTIN W upsample(T high, U low) { return (UW)high << 8 * sizeof(T) | low; }
WIDENING(char, uchar, short, ushort)
WIDENING(uchar, uchar, ushort, ushort)
WIDENING(short, ushort, int, uint)
WIDENING(ushort, ushort, uint, uint)
WIDENING(int, uint, long, ulong)
WIDENING(uint, uint, ulong, ulong)

// Vector units multiply 32 bits by 32. LLVM would turn the usual sum of carries into a scalar 128-bit product.
BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    return x1 * y1 + (hadd(x1 * y0 + (x0 * y0 >> 32), x0 * y1) >> 31);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }
BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) { return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z); }

BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

// Programs hash with these, so they wrap.
#define FAST(T)                                                                                                        \
    BUILTIN T mul24(T x, T y) { return (uint)x * y; }                                                                  \
    BUILTIN T mad24(T x, T y, T z) { return (uint)x * y + z; }
FAST(int)
FAST(uint)

#define DOT(R, A, B, signs)                                                                                            \
    BUILTIN R dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }                                  \
    BUILTIN R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); }                                         \
    BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(as_##A(a), as_##B(b)); }                        \
    BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) {                                             \
        return dot_acc_sat(as_##A(a), as_##B(b), sum);                                                                 \
    }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
