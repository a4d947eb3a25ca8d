// Loads, stores and converts the pixels of images.
// The order and type of an image become constants after inlining, so all choices that depend on them fold away.
#pragma once

#include "builtins/builtin.h"

#include "abi/image.h"
#include "abi/image_formats.h"

typedef const global ImageDescriptor *Image;

// The linker reads a pointer to one of these as OpenCL C's image type of that name, with any access.
#define IMAGE(kind) const global struct ocl_image##kind *
struct ocl_image1d;
struct ocl_image1d_array;
struct ocl_image1d_buffer;
struct ocl_image2d;
struct ocl_image2d_array;
struct ocl_image2d_depth;
struct ocl_image2d_array_depth;
struct ocl_image3d;

// The host's memory may have any alignment.
typedef global struct __attribute__((packed)) {
    ushort bits;
} *Unaligned16;
typedef global struct __attribute__((packed)) {
    uint bits;
} *Unaligned32;
typedef global struct __attribute__((packed)) {
    ulong bits;
} *Unaligned64;

// ---- Formats ----

// A property of every format in one constant, a hexadecimal digit for each.
#define DIGIT(constants, index) ((uint)((constants) >> 4 * (index)) & 15)
#define TYPE_BYTES(name, bytes, kinds) | (ulong)(bytes) << 4 * (CLK_##name - CLK_SNORM_INT8)
#define ORDER_CHANNELS(name, channels, components, kinds) image->order == CLK_##name ? channels:
#define ORDER_COMPONENTS(name, channels, components, kinds) image->order == CLK_##name ? components:

HELPER uint channel_bytes(Image image) {
    return DIGIT(0 IMAGE_CHANNEL_TYPES(TYPE_BYTES), image->type - CLK_SNORM_INT8);
}

HELPER uint channel_count(Image image) { return IMAGE_CHANNEL_ORDERS(ORDER_CHANNELS) 0; }
HELPER uint stored_components(Image image) { return IMAGE_CHANNEL_ORDERS(ORDER_COMPONENTS) 0; }
HELPER uint pixel_bytes(Image image) { return channel_count(image) * channel_bytes(image); }
HELPER bool is_snorm(Image image) { return image->type == CLK_SNORM_INT8 || image->type == CLK_SNORM_INT16; }
HELPER bool is_unorm(Image image) { return image->type == CLK_UNORM_INT8 || image->type == CLK_UNORM_INT16; }
HELPER bool is_srgb(Image image) { return image->order == CLK_sRGBA || image->order == CLK_sBGRA; }
HELPER uint unsigned_limit(Image image) { return UINT_MAX >> (32 - 8 * channel_bytes(image)); }
HELPER int signed_limit(Image image) { return unsigned_limit(image) >> 1; }

// The stored value of 1.0.
HELPER float unit(Image image) {
    return is_unorm(image) ? unsigned_limit(image) : is_snorm(image) ? signed_limit(image) : 1;
}

// ---- Between channels and the components of a colour ----

HELPER uint pick(uint4 values, uint index) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

HELPER uint4 to_channels(Image image, uint4 colour) {
    uint components = stored_components(image);
    return (uint4)(pick(colour, DIGIT(components, 0)), pick(colour, DIGIT(components, 1)),
                   pick(colour, DIGIT(components, 2)), pick(colour, DIGIT(components, 3)));
}

// `one` is the bits of an alpha that the image does not store.
HELPER uint4 to_colour(Image image, uint4 channels, uint one) {
    if (image->order == CLK_INTENSITY) return channels.xxxx;
    if (image->order == CLK_LUMINANCE) return (uint4)(channels.xxx, one);
    uint4 colour = (uint4)(0, 0, 0, one), index = (uint4)(0, 1, 2, 3);
#pragma unroll
    for (uint i = 0; i < 4; i++)
        colour = index == (i < channel_count(image) ? DIGIT(stored_components(image), i) : 4) ? channels[i] : colour;
    return colour;
}

// ---- Memory ----

HELPER global char *pixel_address(Image image, int3 at) {
    return image->pixels +
           (at.z * (long)image->slice_pitch + at.y * (long)image->row_pitch + at.x * (long)pixel_bytes(image));
}

// A pixel moves in as few words as it can, since a gather costs as much for a byte as for a word.
HELPER uint4 load_words(global char *address, uint bytes) {
    if (bytes == 1) return (uchar)*address;
    if (bytes == 2) return ((Unaligned16)address)->bits;
    if (bytes == 4) return ((Unaligned32)address)->bits;
    ulong low = ((Unaligned64)address)->bits, high = bytes == 16 ? ((Unaligned64)address)[1].bits : 0;
    return (uint4)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
}

HELPER void store_words(Image image, global char *address, uint4 words) {
    uint bytes = pixel_bytes(image);
    if (bytes == 1) *address = words.x;
    if (bytes == 2) ((Unaligned16)address)->bits = words.x;
    if (bytes >= 4) ((Unaligned32)address)[0].bits = words.x;
    if (bytes >= 8) ((Unaligned32)address)[1].bits = words.y;
    if (bytes == 16) ((Unaligned32)address)[2].bits = words.z, ((Unaligned32)address)[3].bits = words.w;
}

// Each channel at the top of an element, above unspecified bits.
HELPER uint4 spread(Image image, uint4 words) {
    if (channel_bytes(image) == 1) return words.xxxx << (uint4)(24, 16, 8, 0);
    return channel_bytes(image) == 2 ? words.xxyy << (uint4)(16, 0, 16, 0) : words;
}

HELPER uint4 unsigned_channels(Image image, uint4 words) {
    return spread(image, words) >> (32 - 8 * channel_bytes(image));
}

HELPER int4 signed_channels(Image image, uint4 words) {
    return as_int4(spread(image, words)) >> (32 - 8 * channel_bytes(image));
}

HELPER uint4 pack(Image image, uint4 channels) {
    uint4 c = channels & unsigned_limit(image);
    if (channel_bytes(image) == 1) return c.x | c.y << 8 | c.z << 16 | c.w << 24;
    return channel_bytes(image) == 2 ? (c.even | c.odd << 16).xyxy : c;
}

// ---- Values ----

#define CONVERT(value, T) __builtin_convertvector(value, T)

// t^2.4 is t^2 times the fifth root of t^2, which two of Newton's steps find to 2e-5.
HELPER float3 linear_from_srgb(float3 c) {
    float3 t = (c + 0.055f) / 1.055f, root = __builtin_elementwise_sqrt(t);
    root *= 1.375f - 0.375f * root;
#pragma unroll
    for (int i = 0; i < 2; i++) root += 0.2f * (t * t / (root * root * (root * root)) - root);
    return c <= 0.04045f ? c * (1 / 12.92f) : c < 1 ? t * t * root : 1;
}

// In multiples of the image's unit, so that filtering need scale only its result.
HELPER float4 real_channels(Image image, uint4 words) {
    if (image->type == CLK_FLOAT) return as_float4(words);
    if (is_snorm(image))
        return CONVERT(__builtin_elementwise_max(signed_channels(image, words), (int4)-signed_limit(image)), float4);
    uint4 bits = unsigned_channels(image, words);
    if (image->type == CLK_HALF_FLOAT) return CONVERT(as_half4(CONVERT(bits, ushort4)), float4);
    float4 values = CONVERT(as_int4(bits), float4);
    if (is_srgb(image)) values.xyz = 255 * linear_from_srgb(values.xyz * (1 / 255.0f));
    return values;
}

HELPER uint4 encode(Image image, float4 colour) {
    if (image->type == CLK_HALF_FLOAT) return CONVERT(as_ushort4(CONVERT(colour, half4)), uint4);
    if (!is_unorm(image) && !is_snorm(image)) return as_uint4(colour);
    float4 scaled = colour * unit(image), low = is_snorm(image) ? -1 - unit(image) : 0;
    if (is_snorm(image)) scaled = scaled == scaled ? scaled : 0;
    scaled = scaled > low ? scaled : low;
    scaled = scaled < unit(image) ? scaled : unit(image);
    // This sum is rounded to an integer, whose two's complement is then its low bits.
    return as_uint4(scaled + 0x1.8p23f);
}

HELPER uint4 encode(Image image, half4 colour) { return encode(image, CONVERT(colour, float4)); }

HELPER uint4 encode(Image image, uint4 colour) {
    return __builtin_elementwise_min(colour, (uint4)unsigned_limit(image));
}

// SPIR-V's integers have no sign, so the signed functions serve unsigned images too.
HELPER bool is_unsigned(Image image) { return image->type >= CLK_UNSIGNED_INT8 && image->type <= CLK_UNSIGNED_INT32; }

HELPER uint4 integer_channels(Image image, uint4 words) {
    return is_unsigned(image) ? unsigned_channels(image, words) : as_uint4(signed_channels(image, words));
}

HELPER uint4 encode(Image image, int4 colour) {
    if (is_unsigned(image)) return encode(image, as_uint4(colour));
    int4 high = signed_limit(image);
    return as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(colour, ~high), high));
}
