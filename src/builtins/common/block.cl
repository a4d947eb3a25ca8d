// Intel's block reads and writes: element i of a lane lies i sub-groups further on in a buffer, or i rows further down
// in an image.
#include "builtins/common/group.h"
#include "builtins/common/pixel.h"

HELPER size_t block_index(int element) { return element * __weft_sub_group_size() + lane_id(); }
HELPER int row_bytes(Image image) { return image->width * pixel_bytes(image); }

// Beyond an edge, a read repeats the last four bytes, or the last row.
HELPER uint read_bytes(Image image, int x, int y, int bytes) {
    int last = row_bytes(image) - 4;
    global char *row =
        pixel_address(image, (int3)(0, y < 0 ? 0 : __builtin_elementwise_min(y, (int)image->height - 1), 0));
    uint word = 0;
    if (!UNLIKELY(x<0 | x + bytes> row_bytes(image))) {
        if (bytes == 1) return (uchar)row[x];
        return bytes == 2 ? ((Unaligned16)(row + x))->bits : ((Unaligned32)(row + x))->bits;
    }
#pragma nounroll
    for (int i = 0; i < bytes; i++) {
        int at = x + i < 0 ? (x + i) & 3 : x + i >= last + 4 ? last + ((x + i - last) & 3) : x + i;
        if ((uint)at < (uint)row_bytes(image)) word |= (uint)(uchar)row[at] << 8 * i;
    }
    return word;
}

#define ELEMENTS(T)                                                                                                    \
    static BUILTIN void read_element(Image image, int2 at, int element, private T *value) {                            \
        int x = at.x + lane_id() * sizeof(T), y = at.y + element;                                                      \
        ulong high = sizeof(T) == 8 ? read_bytes(image, x + 4, y, 4) : 0;                                              \
        *value = high << 32 | read_bytes(image, x, y, sizeof(T) == 8 ? 4 : sizeof(T));                                 \
    }                                                                                                                  \
    static BUILTIN void write_element(Image image, int2 at, int element, T value) {                                    \
        int x = at.x + lane_id() * sizeof(T), y = at.y + element;                                                      \
        if (x >= 0 & x + (int)sizeof(T) <= row_bytes(image) & (uint)y < image->height)                                 \
            __builtin_memcpy(pixel_address(image, (int3)(0, y, 0)) + x, &value, sizeof value);                         \
    }
ELEMENTS(uchar)
ELEMENTS(ushort)
ELEMENTS(uint)
ELEMENTS(ulong)

#define EACH_ELEMENT(T, value) _Pragma("unroll") for (int i = 0; i < (int)(sizeof value / sizeof(T)); i++)
#define ELEMENT(T, value) ((private T *)&value)[i]

// V is T or a vector of it.
#define BLOCK(T, V, suffix)                                                                                            \
    BUILTIN V intel_sub_group_block_read##suffix(const T *p) {                                                         \
        V value;                                                                                                       \
        EACH_ELEMENT(T, value) ELEMENT(T, value) = p[block_index(i)];                                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    BUILTIN void intel_sub_group_block_write##suffix(T *p, V value) {                                                  \
        EACH_ELEMENT(T, value) p[block_index(i)] = ELEMENT(T, value);                                                  \
    }                                                                                                                  \
    BUILTIN V intel_sub_group_block_read##suffix(IMAGE(2d) image, int2 at) {                                           \
        V value;                                                                                                       \
        EACH_ELEMENT(T, value) read_element((Image)image, at, i, &ELEMENT(T, value));                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    BUILTIN void intel_sub_group_block_write##suffix(IMAGE(2d) image, int2 at, V value) {                              \
        EACH_ELEMENT(T, value) write_element((Image)image, at, i, ELEMENT(T, value));                                  \
    }

#define BLOCKS(T, suffix)                                                                                              \
    BLOCK(T, T, suffix) BLOCK(T, T##2, suffix##2) BLOCK(T, T##4, suffix##4) BLOCK(T, T##8, suffix##8)
BLOCKS(uint, )
BLOCKS(uint, _ui)
BLOCKS(ulong, _ul)
BLOCKS(ushort, _us)
BLOCKS(uchar, _uc)
BLOCK(ushort, ushort16, _us16)
BLOCK(uchar, uchar16, _uc16)
BLOCK(ulong, ulong16, _ul16)
