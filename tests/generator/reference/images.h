// Images whose channels need no scaling, read at whole coordinates.
#pragma once

typedef global ImageLayout *Image;
#define image1d_t Image
#define image2d_t Image
#define image3d_t Image
#define read_only
#define write_only
#define sampler_t uint

#define get_image_width(image) (image)->size[0]
#define get_image_height(image) (image)->size[1]

BUILTIN int4 position(int at) { return (int4)(at, 0, 0, 0); }
BUILTIN int4 position(int2 at) { return (int4)(at, 0, 0); }
BUILTIN int4 position(int4 at) { return at; }
BUILTIN int4 position(float at) { return position(convert_int_sat_rtn(at)); }
BUILTIN int4 position(float2 at) { return position(convert_int2_sat_rtn(at)); }
BUILTIN int4 position(float4 at) { return convert_int4_sat_rtn(at); }

// The component that each channel holds.
BUILTIN constant char *components(Image image) {
    int order = image->order;
    return order == CLK_R ? "0" : order == CLK_RG ? "01" : order == CLK_RA ? "03" : order == CLK_BGRA ? "2103" : "0123";
}

// NULL outside the image.
BUILTIN global void *channel_at(Image image, uint sampler, int4 at, int channel) {
    int count = 0;
    while (components(image)[count]) count++;
    for (int d = 0; d < 3; d++) {
        int nearest = clamp(at[d], 0, image->size[d] - 1);
        if (nearest != at[d] && !(sampler & CLK_ADDRESS_CLAMP_TO_EDGE)) return 0;
        at[d] = nearest;
    }
    size_t row = (size_t)at.z * image->size[1] + at.y;
    return (global void *)(image->pixels + row * image->pitch + (at.x * count + channel) * image->element);
}

#define AS(T) (*(global T *)p)
#define BY_SIZE(one, two, four) (image->element == 1 ? (one) : image->element == 2 ? (two) : (four))

#define PIXELS(T, suffix, load, store)                                                                                 \
    BUILTIN T##4 read_##suffix(Image image, uint sampler, int4 at) {                                                   \
        T##4 pixel = (T##4)(0, 0, 0, 1);                                                                               \
        for (int i = 0; components(image)[i]; i++) {                                                                   \
            global void *p = channel_at(image, sampler, at, i);                                                        \
            pixel[components(image)[i] - '0'] = p ? load : 0;                                                          \
        }                                                                                                              \
        return pixel;                                                                                                  \
    }                                                                                                                  \
    BUILTIN void write_##suffix(Image image, int4 at, T##4 pixel) {                                                    \
        for (int i = 0; components(image)[i]; i++) {                                                                   \
            global void *p = channel_at(image, 0, at, i);                                                              \
            T x = pixel[components(image)[i] - '0'];                                                                   \
            store;                                                                                                     \
        }                                                                                                              \
    }
PIXELS(uint, ui, BY_SIZE(AS(uchar), AS(ushort), AS(uint)),
       BY_SIZE(AS(uchar) = convert_uchar_sat(x), AS(ushort) = convert_ushort_sat(x), AS(uint) = x))
PIXELS(int, i, BY_SIZE(AS(char), AS(short), AS(int)),
       BY_SIZE(AS(char) = convert_char_sat(x), AS(short) = convert_short_sat(x), AS(int) = x))
PIXELS(float, f, BY_SIZE(0, (float)AS(half), AS(float)), BY_SIZE(0, (float)(AS(half) = x), AS(float) = x))

#define THIRD(a, b, c, ...) c
#define SAMPLED(sampler, at) sampler, position(at)
#define UNSAMPLED(at) 0, position(at)
#define READ(suffix, image, ...) read_##suffix(image, THIRD(__VA_ARGS__, SAMPLED, UNSAMPLED)(__VA_ARGS__))
#define read_imageui(...) READ(ui, __VA_ARGS__)
#define read_imagei(...) READ(i, __VA_ARGS__)
#define read_imagef(...) READ(f, __VA_ARGS__)
#define write_imageui(image, at, pixel) write_ui(image, position(at), pixel)
#define write_imagei(image, at, pixel) write_i(image, position(at), pixel)
#define write_imagef(image, at, pixel) write_f(image, position(at), pixel)
