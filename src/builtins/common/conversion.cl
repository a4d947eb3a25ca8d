// Explicit conversions. The linker drops a rounding mode that has no overload here: it is the default or has no effect.
#include "builtins/builtin.h"

#define FROM_INTEGERS(F, T) F(T, char) F(T, uchar) F(T, short) F(T, ushort) F(T, int) F(T, uint) F(T, long) F(T, ulong)

// ---- To integers ----

#define INTEGER_TO_INTEGER(T, From)                                                                                    \
    BUILTIN T convert_##T(From x) { return x; }                                                                        \
    BUILTIN T convert_##T##_sat(From x) {                                                                              \
        if ((long)LOWEST(From) < (long)LOWEST(T)) x = __builtin_elementwise_max(x, (From)LOWEST(T));                   \
        if ((ulong)HIGHEST(From) > (ulong)HIGHEST(T)) x = __builtin_elementwise_min(x, (From)HIGHEST(T));              \
        return x;                                                                                                      \
    }

// W holds every value of From. Where it cannot hold HIGHEST(T), that rounds up to the first value that is too large.
#define FLOAT_TO_INTEGER(T, From, W)                                                                                   \
    BUILTIN T convert_##T(From x) { return (W)x; }                                                                     \
    BUILTIN T convert_##T##_sat(From x) {                                                                              \
        W low = LOWEST(T), high = (W)HIGHEST(T), above = x > low ? x : low;                                            \
        T result = sizeof(T) < sizeof(W) ? (T)(above < high ? above : high) : above < high ? (T)above : HIGHEST(T);    \
        return IS_SIGNED(T) && x != x ? 0 : result;                                                                    \
    }                                                                                                                  \
    ROUNDED(T, From, W, rte, roundeven) ROUNDED(T, From, W, rtp, ceil) ROUNDED(T, From, W, rtn, floor)

#define ROUNDED(T, From, W, mode, function)                                                                            \
    BUILTIN T convert_##T##_##mode(From x) { return __builtin_elementwise_##function((W)x); }                          \
    BUILTIN T convert_##T##_sat_##mode(From x) { return convert_##T##_sat(__builtin_elementwise_##function((W)x)); }

#define TO_INTEGER(T, S, U, BITS)                                                                                      \
    FROM_INTEGERS(INTEGER_TO_INTEGER, T)                                                                               \
    FLOAT_TO_INTEGER(T, half, float) FLOAT_TO_INTEGER(T, float, float) FLOAT_TO_INTEGER(T, double, double)
FOR_INTEGERS(TO_INTEGER)

// ---- To floating point ----

// A directed rounding is the nearest value, or its neighbour if that lies on the wrong side of the exact one.
#define NEIGHBOURS(T, S, U, BITS)                                                                                      \
    HELPER T round_rtz(T nearest, bool above, bool below) {                                                            \
        return as_##T((S)(as_##S(nearest) - (as_##S(nearest) < 0 ? below : above)));                                   \
    }                                                                                                                  \
    HELPER T round_rtp(T nearest, bool, bool below) {                                                                  \
        return as_##T((S)(as_##S(nearest) + (below ? as_##S(nearest) >> (BITS - 1) | 1 : 0)));                         \
    }                                                                                                                  \
    HELPER T round_rtn(T nearest, bool above, bool) {                                                                  \
        return as_##T((S)(as_##S(nearest) - (above ? as_##S(nearest) >> (BITS - 1) | 1 : 0)));                         \
    }
FOR_FLOATS(NEIGHBOURS)

#define EACH_DIRECTION(F, T, From) F(T, From, rtz) F(T, From, rtp) F(T, From, rtn)

#define NEAREST(T, From)                                                                                               \
    BUILTIN T convert_##T(From x) { return x; }
FROM_INTEGERS(NEAREST, float)
FROM_INTEGERS(NEAREST, double)
NEAREST(half, half)
NEAREST(half, float)
NEAREST(float, half)
NEAREST(float, float)
NEAREST(float, double)
NEAREST(double, half)
NEAREST(double, float)
NEAREST(double, double)

#define DIRECTED_FROM_INTEGER(T, From, mode)                                                                           \
    BUILTIN T convert_##T##_##mode(From x) {                                                                           \
        T nearest = x;                                                                                                 \
        bool overflows = nearest >= (T)HIGHEST(From);                                                                  \
        From back = overflows ? 0 : nearest;                                                                           \
        return round_##mode(nearest, overflows | (back > x), !overflows & (back < x));                                 \
    }
EACH_DIRECTION(DIRECTED_FROM_INTEGER, float, int)
EACH_DIRECTION(DIRECTED_FROM_INTEGER, float, uint)
EACH_DIRECTION(DIRECTED_FROM_INTEGER, float, long)
EACH_DIRECTION(DIRECTED_FROM_INTEGER, float, ulong)
EACH_DIRECTION(DIRECTED_FROM_INTEGER, double, long)
EACH_DIRECTION(DIRECTED_FROM_INTEGER, double, ulong)

#define DIRECTED_FROM_FLOAT(T, From, mode)                                                                             \
    BUILTIN T convert_##T##_##mode(From x) {                                                                           \
        T nearest = x;                                                                                                 \
        return round_##mode(nearest, nearest > x, nearest < x);                                                        \
    }
EACH_DIRECTION(DIRECTED_FROM_FLOAT, half, float)
EACH_DIRECTION(DIRECTED_FROM_FLOAT, float, double)

// A float that rounds to the same half as x. An integer that a float cannot hold is far beyond the range of half.
#define AS_GOOD_AS(T, From)                                                                                            \
    HELPER T stand_in(From x) { return x; }
FROM_INTEGERS(AS_GOOD_AS, float)

// Rounding to odd keeps a second rounding right (Boldo and Melquiond, 2008).
HELPER float stand_in(double x) {
    float truncated = convert_float_rtz(x);
    return as_float(as_uint(truncated) | (truncated != x));
}

#define DIRECTED_TO_HALF(T, From, mode)                                                                                \
    BUILTIN T convert_##T##_##mode(From x) { return convert_##T##_##mode(stand_in(x)); }
#define TO_HALF(T, From)                                                                                               \
    BUILTIN T convert_##T(From x) { return stand_in(x); }                                                              \
    EACH_DIRECTION(DIRECTED_TO_HALF, T, From)
FROM_INTEGERS(TO_HALF, half)
TO_HALF(half, double)
