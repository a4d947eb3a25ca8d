// Reads, writes and queries of images. The OpenCL specification gives the arithmetic of sampling.
// No coordinate reaches outside the image: such a read gives the border colour, and such a write is dropped.
#include "builtins/common/pixel.h"

// How many axes a kind of image filters along, and whether its coordinates then name a layer.
typedef struct {
    int axes;
    bool layered;
} ImageKind;

typedef uint Sampler;

#define NO_SAMPLER SAMPLER_ADDRESS_NONE

HELPER int3 extent(Image image) { return (int3)(image->width, image->height, image->depth); }
HELPER uint addressing(Sampler sampler) { return sampler & SAMPLER_ADDRESS_MASK; }

HELPER bool has_border(Sampler sampler) {
    return addressing(sampler) == SAMPLER_ADDRESS_NONE || addressing(sampler) == SAMPLER_ADDRESS_CLAMP;
}

// A NaN becomes `low`.
HELPER float confine(float x, float low, float high) {
    x = x > low ? x : low;
    return x < high ? x : high;
}

HELPER int confine(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

// ---- From coordinates to pixels ----

// In pixels, after repetition.
HELPER float position(Sampler sampler, float coordinate, int size) {
    if (addressing(sampler) == SAMPLER_ADDRESS_REPEAT) coordinate -= __builtin_elementwise_floor(coordinate);
    if (addressing(sampler) == SAMPLER_ADDRESS_MIRRORED_REPEAT)
        coordinate = __builtin_fabsf(coordinate - 2 * __builtin_elementwise_roundeven(0.5f * coordinate));
    return sampler & SAMPLER_NORMALIZED ? coordinate * size : coordinate;
}

HELPER int nearest(Sampler sampler, int coordinate, int size) {
    return has_border(sampler) ? coordinate : confine(coordinate, 0, size - 1);
}

HELPER int nearest(Sampler sampler, float coordinate, int size) {
    float u = position(sampler, coordinate, size);
    if (has_border(sampler)) return __builtin_elementwise_floor(confine(u, -1.0f, (float)size));
    if (addressing(sampler) == SAMPLER_ADDRESS_REPEAT && u >= size) u = 0;
    return confine(u, 0.0f, (float)(size - 1));
}

typedef struct {
    int index[2];
    float weight[2];
} Neighbours;

// Without a border or repetition, the two are side by side unless `size` is 1.
HELPER Neighbours neighbours(Sampler sampler, float coordinate, int size) {
    float u = position(sampler, coordinate, size) - 0.5f;
    bool repeats = addressing(sampler) == SAMPLER_ADDRESS_REPEAT;
    int first, second;
    if (has_border(sampler) || repeats) {
        u = confine(u, -1.0f, repeats ? size - 0.5f : size);
        first = __builtin_elementwise_floor(u);
        second = repeats && first == size - 1 ? 0 : first + 1;
    } else {
        u = confine(u, 0.0f, (float)(size - 1));
        first = __builtin_elementwise_min((int)u, size - 1 - (size > 1));
        second = first + (size > 1);
    }
    float fraction = u - first;
    return (Neighbours){{repeats && first < 0 ? size - 1 : first, second}, {1 - fraction, fraction}};
}

HELPER int layer(Image image, int coordinate) { return confine(coordinate, 0, (int)image->layers - 1); }

HELPER int layer(Image image, float coordinate) {
    return confine(__builtin_elementwise_roundeven(coordinate), 0.0f, (float)(image->layers - 1));
}

#define LOCATE(Coordinates)                                                                                            \
    HELPER int3 locate(Image image, ImageKind shape, Sampler sampler, Coordinates coordinates) {                       \
        int3 at = (int3)(0, 0, shape.layered ? layer(image, coordinates[shape.axes]) : 0);                             \
        _Pragma("unroll") for (int axis = 0; axis < 3; axis++) {                                                       \
            if (axis < shape.axes) at[axis] = nearest(sampler, coordinates[axis], extent(image)[axis]);                \
        }                                                                                                              \
        return at;                                                                                                     \
    }
LOCATE(int4)
LOCATE(float4)

HELPER bool is_inside(Image image, ImageKind shape, int3 at) {
    return ((uint)at.x < image->width) & (shape.axes < 2 | (uint)at.y < image->height) &
           (shape.axes < 3 | (uint)at.z < image->depth);
}

// ---- Reading and writing ----

// Every channel of the border is 0.
HELPER uint4 fetch(Image image, ImageKind shape, Sampler sampler, int3 at) {
    return (!has_border(sampler) | is_inside(image, shape, at))
               ? load_words(pixel_address(image, at), pixel_bytes(image))
               : 0;
}

typedef struct {
    uint4 left, right;
} Pair;

// The pixel at `at`, and that at `right_x` in its row. Small neighbours take one load, which halves the gathers.
HELPER Pair fetch_pair(Image image, ImageKind shape, Sampler sampler, int3 at, int right_x) {
    uint bytes = pixel_bytes(image);
    if (bytes > 4 || has_border(sampler) || addressing(sampler) == SAMPLER_ADDRESS_REPEAT)
        return (Pair){fetch(image, shape, sampler, at), fetch(image, shape, sampler, (int3)(right_x, at.yz))};
    global char *address = pixel_address(image, at);
    uint4 words = UNLIKELY(image->width == 1) ? load_words(address, bytes) : load_words(address, 2 * bytes);
    return (Pair){words.xxxx, bytes == 4 ? words.y : words.x >> 8 * bytes};
}

HELPER float4 interpolate(Image image, ImageKind shape, Sampler sampler, float4 coordinates) {
#pragma OPENCL FP_CONTRACT ON
    Neighbours x = neighbours(sampler, coordinates.x, image->width);
    Neighbours y = neighbours(sampler, coordinates.y, image->height);
    Neighbours z = neighbours(sampler, coordinates.z, image->depth);
    int slice = shape.layered ? layer(image, coordinates[shape.axes]) : 0;
    float4 sum = -0.0f;
#pragma unroll
    for (int row = 0; row < 4; row++) {
        if (row >> (shape.axes - 1)) continue;
        int3 at = (int3)(x.index[0], shape.axes > 1 ? y.index[row & 1] : 0, shape.axes > 2 ? z.index[row >> 1] : slice);
        float weight = (shape.axes > 1 ? y.weight[row & 1] : 1) * (shape.axes > 2 ? z.weight[row >> 1] : 1);
        Pair pair = fetch_pair(image, shape, sampler, at, x.index[1]);
        sum += weight * x.weight[0] * real_channels(image, pair.left);
        sum += weight * x.weight[1] * real_channels(image, pair.right);
    }
    return sum;
}

HELPER float4 real_colour(Image image, float4 channels) {
    if (is_unorm(image) || is_snorm(image)) channels *= 1 / unit(image);
    return as_float4(to_colour(image, as_uint4(channels), as_uint(1.0f)));
}

#define NEAREST_WORDS fetch(image, shape, sampler, locate(image, shape, sampler, coordinates))

HELPER float4 read_f(Image image, ImageKind shape, Sampler sampler, int4 coordinates) {
    return real_colour(image, real_channels(image, NEAREST_WORDS));
}

HELPER float4 read_f(Image image, ImageKind shape, Sampler sampler, float4 coordinates) {
    return real_colour(image, sampler & SAMPLER_FILTER_LINEAR ? interpolate(image, shape, sampler, coordinates)
                                                              : real_channels(image, NEAREST_WORDS));
}

#define OTHER_READS(Coordinates)                                                                                       \
    HELPER half4 read_h(Image image, ImageKind shape, Sampler sampler, Coordinates coordinates) {                      \
        return CONVERT(read_f(image, shape, sampler, coordinates), half4);                                             \
    }                                                                                                                  \
    HELPER int4 read_i(Image image, ImageKind shape, Sampler sampler, Coordinates coordinates) {                       \
        return as_int4(to_colour(image, integer_channels(image, NEAREST_WORDS), 1));                                   \
    }                                                                                                                  \
    HELPER uint4 read_ui(Image image, ImageKind shape, Sampler sampler, Coordinates coordinates) {                     \
        return as_uint4(read_i(image, shape, sampler, coordinates));                                                   \
    }
OTHER_READS(int4)
OTHER_READS(float4)

HELPER void write(Image image, ImageKind shape, int4 coordinates, uint4 colour) {
    int3 at = locate(image, shape, NO_SAMPLER, coordinates);
    if (is_inside(image, shape, at))
        store_words(image, pixel_address(image, at), pack(image, to_channels(image, colour)));
}

// ---- The overloads ----

#define WIDEN(T)                                                                                                       \
    HELPER T##4 widen(T x) { return x; }                                                                               \
    HELPER T##4 widen(T##2 x) { return x.xyxy; }                                                                       \
    HELPER T##4 widen(T##4 x) { return x; }
WIDEN(int)
WIDEN(float)

// N is the width of the coordinates, and the rest a ImageKind.
#define ACCESSES(T, suffix, kind, N, ...)                                                                              \
    BUILTIN T##4 read_image##suffix(IMAGE(kind) image, Sampler sampler, float##N at) {                                 \
        return read_##suffix((Image)image, (ImageKind){__VA_ARGS__}, sampler, widen(at));                              \
    }                                                                                                                  \
    BUILTIN T##4 read_image##suffix(IMAGE(kind) image, Sampler sampler, int##N at) {                                   \
        return read_##suffix((Image)image, (ImageKind){__VA_ARGS__}, sampler, widen(at));                              \
    }                                                                                                                  \
    BUILTIN T##4 read_image##suffix(IMAGE(kind) image, int##N at) {                                                    \
        return read_##suffix((Image)image, (ImageKind){__VA_ARGS__}, NO_SAMPLER, widen(at));                           \
    }                                                                                                                  \
    BUILTIN void write_image##suffix(IMAGE(kind) image, int##N at, T##4 colour) {                                      \
        write((Image)image, (ImageKind){__VA_ARGS__}, widen(at), encode((Image)image, colour));                        \
    }

#define QUERIES(kind)                                                                                                  \
    BUILTIN int get_image_width(IMAGE(kind) image) { return ((Image)image)->width; }                                   \
    BUILTIN int get_image_height(IMAGE(kind) image) { return ((Image)image)->height; }                                 \
    BUILTIN size_t get_image_array_size(IMAGE(kind) image) { return ((Image)image)->layers; }                          \
    BUILTIN int get_image_channel_order(IMAGE(kind) image) { return ((Image)image)->order; }                           \
    BUILTIN int get_image_channel_data_type(IMAGE(kind) image) { return ((Image)image)->type; }

#define COLOUR_IMAGE(kind, ...)                                                                                        \
    QUERIES(kind)                                                                                                      \
    ACCESSES(float, f, kind, __VA_ARGS__)                                                                              \
    ACCESSES(half, h, kind, __VA_ARGS__) ACCESSES(int, i, kind, __VA_ARGS__) ACCESSES(uint, ui, kind, __VA_ARGS__)
COLOUR_IMAGE(1d, , 1, false)
COLOUR_IMAGE(1d_buffer, , 1, false)
COLOUR_IMAGE(1d_array, 2, 1, true)
COLOUR_IMAGE(2d, 2, 2, false)
COLOUR_IMAGE(2d_array, 4, 2, true)
COLOUR_IMAGE(3d, 4, 3, false)

#define DEPTH_IMAGE(kind, N)                                                                                           \
    QUERIES(kind##_depth)                                                                                              \
    BUILTIN int2 get_image_dim(IMAGE(kind) image) { return extent((Image)image).xy; }                                  \
    BUILTIN int2 get_image_dim(IMAGE(kind##_depth) image) { return extent((Image)image).xy; }                          \
    BUILTIN float read_imagef(IMAGE(kind##_depth) image, Sampler sampler, float##N at) {                               \
        return read_imagef((IMAGE(kind))image, sampler, at).x;                                                         \
    }                                                                                                                  \
    BUILTIN float read_imagef(IMAGE(kind##_depth) image, Sampler sampler, int##N at) {                                 \
        return read_imagef((IMAGE(kind))image, sampler, at).x;                                                         \
    }                                                                                                                  \
    BUILTIN float read_imagef(IMAGE(kind##_depth) image, int##N at) { return read_imagef((IMAGE(kind))image, at).x; }  \
    BUILTIN void write_imagef(IMAGE(kind##_depth) image, int##N at, float depth) {                                     \
        write_imagef((IMAGE(kind))image, at, (float4)depth);                                                           \
    }
DEPTH_IMAGE(2d, 2)
DEPTH_IMAGE(2d_array, 4)

BUILTIN int get_image_depth(IMAGE(3d) image) { return ((Image)image)->depth; }
BUILTIN int4 get_image_dim(IMAGE(3d) image) { return (int4)(extent((Image)image), 0); }
