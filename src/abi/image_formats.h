// The image formats that the runtime offers and the built-in library implements. This file is both C and OpenCL C:
// paste a name after CL_ or CLK_ to get its constant.
#pragma once

// Kinds of channel type, as bits.
enum {
    CHANNEL_NORM8 = 1 << 0,
    CHANNEL_INTEGER8 = 1 << 1,
    CHANNEL_WIDE_INTEGER = 1 << 2,
    CHANNEL_WIDE_REAL = 1 << 3, // read as floating point, and wider than a byte
    CHANNEL_SRGB = 1 << 4,
    CHANNEL_DEPTH = 1 << 5,
    CHANNEL_BYTE = CHANNEL_NORM8 | CHANNEL_INTEGER8,
    CHANNEL_REAL = CHANNEL_NORM8 | CHANNEL_WIDE_REAL,
    CHANNEL_ANY = CHANNEL_BYTE | CHANNEL_WIDE_INTEGER | CHANNEL_WIDE_REAL,
};

// X(name, bytes, kinds)
#define IMAGE_CHANNEL_TYPES(X)                                                                                         \
    X(SNORM_INT8, 1, CHANNEL_NORM8)                                                                                    \
    X(SNORM_INT16, 2, CHANNEL_WIDE_REAL)                                                                               \
    X(UNORM_INT8, 1, CHANNEL_NORM8 | CHANNEL_SRGB)                                                                     \
    X(UNORM_INT16, 2, CHANNEL_WIDE_REAL | CHANNEL_DEPTH)                                                               \
    X(SIGNED_INT8, 1, CHANNEL_INTEGER8)                                                                                \
    X(SIGNED_INT16, 2, CHANNEL_WIDE_INTEGER)                                                                           \
    X(SIGNED_INT32, 4, CHANNEL_WIDE_INTEGER)                                                                           \
    X(UNSIGNED_INT8, 1, CHANNEL_INTEGER8)                                                                              \
    X(UNSIGNED_INT16, 2, CHANNEL_WIDE_INTEGER)                                                                         \
    X(UNSIGNED_INT32, 4, CHANNEL_WIDE_INTEGER)                                                                         \
    X(HALF_FLOAT, 2, CHANNEL_WIDE_REAL)                                                                                \
    X(FLOAT, 4, CHANNEL_WIDE_REAL | CHANNEL_DEPTH)

// X(name, channels, components, kinds). An order pairs with each type that shares a kind with it. Hexadecimal digit i
// of `components`, from the right, is the component of a colour (0 for red to 3 for alpha) that channel i stores.
// Kernels only read the sRGB orders, and DEPTH is for 2D images and 2D arrays.
#define IMAGE_CHANNEL_ORDERS(X)                                                                                        \
    X(R, 1, 0x0, CHANNEL_ANY)                                                                                          \
    X(A, 1, 0x3, CHANNEL_ANY)                                                                                          \
    X(RG, 2, 0x10, CHANNEL_ANY)                                                                                        \
    X(RA, 2, 0x30, CHANNEL_ANY)                                                                                        \
    X(RGBA, 4, 0x3210, CHANNEL_ANY)                                                                                    \
    X(BGRA, 4, 0x3012, CHANNEL_BYTE)                                                                                   \
    X(ARGB, 4, 0x2103, CHANNEL_BYTE)                                                                                   \
    X(ABGR, 4, 0x0123, CHANNEL_BYTE)                                                                                   \
    X(INTENSITY, 1, 0x0, CHANNEL_REAL)                                                                                 \
    X(LUMINANCE, 1, 0x0, CHANNEL_REAL)                                                                                 \
    X(DEPTH, 1, 0x0, CHANNEL_DEPTH)                                                                                    \
    X(sRGBA, 4, 0x3210, CHANNEL_SRGB)                                                                                  \
    X(sBGRA, 4, 0x3012, CHANNEL_SRGB)
