// The built-in functions whose results OpenCL defines exactly, for kernels that Clang compiles as host code. They share
// nothing with Weft's library. The build precompiles this header.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define REFERENCE
#define BUILTIN static inline __attribute__((overloadable))

#include "host.h"

// F(type, unsigned type, least, greatest, a type that holds any product)
#define EACH_WORD(F)                                                                                                   \
    F(int, uint, INT_MIN, INT_MAX, long)                                                                               \
    F(uint, uint, 0, UINT_MAX, ulong)                                                                                  \
    F(long, ulong, LONG_MIN, LONG_MAX, __int128)                                                                       \
    F(ulong, ulong, 0, ULONG_MAX, unsigned __int128)
#define EACH_INTEGER(F)                                                                                                \
    F(char, uchar, CHAR_MIN, CHAR_MAX, long)                                                                           \
    F(uchar, uchar, 0, UCHAR_MAX, long)                                                                                \
    F(short, ushort, SHRT_MIN, SHRT_MAX, long)                                                                         \
    F(ushort, ushort, 0, USHRT_MAX, long)                                                                              \
    EACH_WORD(F)
// F(type, unsigned type, least, greatest, signed type)
#define EACH_REAL(F)                                                                                                   \
    F(half, ushort, -INFINITY, INFINITY, short)                                                                        \
    F(float, uint, -INFINITY, INFINITY, int)                                                                           \
    F(double, ulong, -INFINITY, INFINITY, long)
#define EACH_WIDTH(F, ...) F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)

#include "arithmetic.h"
#include "groups.h"
#include "images.h"
#include "memory.h"
