// Formats and sampling, against the specification's formulas.
#include "library/values.h"

#include <math.h>
#include <string.h>

enum { PIXELS = 60, READS = 200 };

typedef struct {
    cl_channel_order order;
    const char *channels; // the component that each stores
    cl_channel_type type;
    unsigned scalar;
    bool normalized;
} Format;

// Each order and each type at least once, and each size of pixel.
static const Format formats[] = {
    {CL_RGBA, "rgba", CL_UNORM_INT8, UCHAR, true},     {CL_BGRA, "bgra", CL_SNORM_INT8, CHAR, true},
    {CL_ARGB, "argb", CL_SIGNED_INT8, CHAR, false},    {CL_ABGR, "abgr", CL_UNSIGNED_INT8, UCHAR, false},
    {CL_R, "r", CL_UNORM_INT8, UCHAR, true},           {CL_A, "a", CL_SNORM_INT16, SHORT, true},
    {CL_RG, "rg", CL_UNORM_INT16, USHORT, true},       {CL_RA, "ra", CL_SIGNED_INT32, INT, false},
    {CL_RGBA, "rgba", CL_SIGNED_INT16, SHORT, false},  {CL_RG, "rg", CL_UNSIGNED_INT16, USHORT, false},
    {CL_RGBA, "rgba", CL_UNSIGNED_INT32, UINT, false}, {CL_RGBA, "rgba", CL_HALF_FLOAT, HALF, false},
    {CL_RGBA, "rgba", CL_FLOAT, FLOAT, false},         {CL_INTENSITY, "r", CL_FLOAT, FLOAT, false},
    {CL_LUMINANCE, "r", CL_HALF_FLOAT, HALF, false},   {CL_sBGRA, "bgra", CL_UNORM_INT8, UCHAR, true},
};

static Arena arena;

static cl_mem new_image(cl_image_format format, cl_image_desc desc, void *pixels) {
    cl_int status;
    cl_mem image = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &desc, pixels, &status);
    assert_ok(status);
    return image;
}

// The kernel's parameters are the image, a buffer that holds `data` before and after, and maybe a sampler.
static void run_on_image(cl_kernel kernel, cl_mem image, size_t items, void *data, size_t size) {
    cl_mem buffer = new_buffer(size, data);
    SET_ARG(kernel, 0, image);
    SET_ARG(kernel, 1, buffer);
    launch(kernel, items, 0);
    read_buffer(buffer, size, data);
    assert_ok(clReleaseMemObject(buffer));
}

// ---- Formats ----

static const Scalar *colour_type(const Format *format) {
    const Scalar *stored = &scalars[format->scalar];
    return &scalars[format->normalized || stored->precision ? FLOAT : stored->is_signed ? INT : UINT];
}

static void access_pixels(const Format *format, cl_mem image, bool writes, uint32_t colours[PIXELS][4]) {
    const Scalar *type = colour_type(format);
    const char *suffix = type->precision ? "f" : type->is_signed ? "i" : "ui";
    const char *access = writes ? arena_printf(&arena, "write_image%s(image, at, c[i])", suffix)
                                : arena_printf(&arena, "c[i] = read_image%s(image, at)", suffix);
    cl_kernel kernel = build_kernel(
        arena_printf(&arena,
                     "kernel void k(%s image2d_t image, global %s4 *c) {"
                     "int i = get_global_id(0), w = get_image_width(image); int2 at = (int2)(i %% w, i / w); %s; }",
                     writes ? "write_only" : "read_only", type->name, access),
        NULL);
    run_on_image(kernel, image, PIXELS, colours, PIXELS * sizeof *colours);
    assert_ok(clReleaseKernel(kernel));
}

static Real channel_value(const Format *format, const uint8_t *pixels, size_t pixel, size_t channel) {
    const Scalar *stored = &scalars[format->scalar];
    uint64_t bits = 0;
    memcpy(&bits, pixels + (pixel * strlen(format->channels) + channel) * stored->bits / 8, stored->bits / 8);
    return decode(stored, bits);
}

static Real expected_component(const Format *format, const uint8_t *pixels, size_t pixel, int component) {
    if (format->order == CL_INTENSITY || (format->order == CL_LUMINANCE && component < 3)) component = 0;
    const char *channel = strchr(format->channels, "rgba"[component]);
    if (!channel) return component == 3;
    Real value = channel_value(format, pixels, pixel, channel - format->channels);
    if (format->normalized) value = fmaxl(value / highest(&scalars[format->scalar]), -1);
    if (format->order != CL_sBGRA || component == 3) return value;
    return value <= 0.04045 ? value / 12.92 : powl((value + 0.055) / 1.055, 2.4);
}

static void check_reads(const Format *format, cl_mem image, const uint8_t *pixels) {
    uint32_t colours[PIXELS][4] = {0};
    access_pixels(format, image, false, colours);
    Real error = format->order == CL_sBGRA ? 1e-4 : format->normalized ? 0x1.8p-23 : 0;
    for (int i = 0; i < 4 * PIXELS; i++) {
        Real expected = expected_component(format, pixels, i / 4, i % 4);
        Real actual = decode(colour_type(format), colours[i / 4][i % 4]);
        if (actual != expected && !isnan(expected) && !(fabsl(actual - expected) <= error * fabsl(expected)))
            fail_msg("order %#x, type %#x: read %La, not %La", format->order, format->type, actual, expected);
    }
}

static void check_writes(const Format *format, cl_mem image, uint8_t *pixels) {
    const Scalar *stored = &scalars[format->scalar], *type = colour_type(format);
    uint32_t colours[PIXELS][4];
    for (int i = 0; i < 4 * PIXELS; i++)
        colours[i / 4][i % 4] = encode(type, ldexpl((int32_t)random_bits(), format->normalized ? -30 : -(i % 31)));
    if (format->normalized) colours[0][0] = colours[0][3] = encode(type, NAN);
    access_pixels(format, image, true, colours);
    assert_ok(
        clEnqueueReadImage(cl.queue, image, true, (size_t[3]){0}, (size_t[]){10, 6, 1}, 0, 0, pixels, 0, NULL, NULL));
    for (int i = 0; i < PIXELS; i++)
        for (size_t c = 0; format->channels[c]; c++) {
            Real value = decode(type, colours[i][strcspn("rgba", (char[]){format->channels[c], 0})]);
            if (format->normalized) value = (float)(value * highest(stored));
            Real actual = channel_value(format, pixels, i, c);
            if (actual != round_to(stored, value, TO_EVEN))
                fail_msg("order %#x, type %#x: wrote %La for %La", format->order, format->type, actual, value);
        }
}

static void formats_convert(void **state) {
    (void)state;
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        uint8_t pixels[16 * PIXELS];
        for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = i < 16 ? 255 : random_bits() >> 56;
        cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 10, .image_height = 6};
        cl_mem image = new_image((cl_image_format){format->order, format->type}, desc, pixels);
        check_reads(format, image, pixels);
        if (format->order != CL_sBGRA) check_writes(format, image, pixels);
        assert_ok(clReleaseMemObject(image));
    }
    arena_free(&arena);
}

// ---- Sampling ----

typedef struct {
    const char *type, *coordinates;
    cl_mem_object_type kind;
    int axes, size[3]; // the size after the last axis counts layers
} Shape;

typedef struct {
    cl_addressing_mode addressing;
    bool normalized, linear;
} Sampling;

static uint8_t texels[PIXELS][4];

// The pixel that an index stands for, or -1 for the border.
static int address(cl_addressing_mode mode, int index, int size) {
    int period = (index % (2 * size) + 2 * size) % (2 * size);
    if (mode == CL_ADDRESS_REPEAT) return period % size;
    if (mode == CL_ADDRESS_MIRRORED_REPEAT) return period < size ? period : 2 * size - 1 - period;
    if (index >= 0 && index < size) return index;
    return mode == CL_ADDRESS_CLAMP ? -1 : index < 0 ? 0 : size - 1;
}

static double sample(const Shape *shape, Sampling sampling, const float *at, int component) {
    double sum = 0;
    for (int corner = 0; corner < (sampling.linear ? 1 << shape->axes : 1); corner++) {
        double weight = 1;
        int pixel = 0;
        for (int axis = 2; axis >= 0; axis--) {
            int size = shape->size[axis], step = corner >> axis & 1;
            double u = at[axis] * (sampling.normalized ? size : 1) - (sampling.linear ? 0.5 : 0);
            int index = axis < shape->axes ? address(sampling.addressing, (int)floor(u) + step, size)
                                           : address(CL_ADDRESS_CLAMP_TO_EDGE, rintf(at[axis]), size);
            if (axis < shape->axes && sampling.linear) weight *= step ? u - floor(u) : 1 - (u - floor(u));
            if (index < 0) weight = index = 0;
            pixel = pixel * size + index;
        }
        sum += weight * texels[pixel][component] / 255;
    }
    return sum;
}

static void check_sampling(cl_kernel kernel, cl_mem image, const Shape *shape, Sampling sampling) {
    float at[READS][4], colours[READS][4];
    for (int i = 0; i < 4 * READS; i++)
        at[i / 4][i % 4] = (2 * ((int)(random_bits() >> 56) - 100) + 1) / (sampling.normalized ? 128.0f : 32.0f);
    memcpy(colours, at, sizeof at);
    cl_sampler sampler = clCreateSampler(cl.context, sampling.normalized, sampling.addressing,
                                         sampling.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, NULL);
    SET_ARG(kernel, 2, sampler);
    run_on_image(kernel, image, READS, colours, sizeof colours);
    for (int i = 0; i < 4 * READS; i++)
        assert_float_equal(colours[i / 4][i % 4], sample(shape, sampling, at[i / 4], i % 4), 1e-5);
    assert_ok(clReleaseSampler(sampler));
}

static void samplers_address_and_filter(void **state) {
    (void)state;
    static const Shape shapes[] = {
        {"image1d_t", "x", CL_MEM_OBJECT_IMAGE1D, 1, {7, 1, 1}},
        {"image1d_array_t", "xy", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, {7, 3, 1}},
        {"image2d_t", "xy", CL_MEM_OBJECT_IMAGE2D, 2, {7, 5, 1}},
        {"image2d_t", "xy", CL_MEM_OBJECT_IMAGE2D, 2, {1, 2, 1}},
        {"image2d_array_t", "xyzw", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, {5, 4, 3}},
        {"image3d_t", "xyzw", CL_MEM_OBJECT_IMAGE3D, 3, {5, 4, 3}},
    };
    static const Sampling samplings[] = {
        {CL_ADDRESS_CLAMP_TO_EDGE, false, true},  {CL_ADDRESS_CLAMP_TO_EDGE, true, false},
        {CL_ADDRESS_CLAMP, true, true},           {CL_ADDRESS_CLAMP, false, false},
        {CL_ADDRESS_REPEAT, true, true},          {CL_ADDRESS_REPEAT, true, false},
        {CL_ADDRESS_MIRRORED_REPEAT, true, true}, {CL_ADDRESS_MIRRORED_REPEAT, true, false},
    };
    for (int i = 0; i < 4 * PIXELS; i++) texels[i / 4][i % 4] = random_bits() >> 56;
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const int *size = shape->size;
        cl_image_desc desc = {.image_type = shape->kind,
                              .image_width = size[0],
                              .image_height = size[1],
                              .image_depth = size[2],
                              .image_array_size = size[1 + (shape->axes > 1)]};
        cl_mem image = new_image((cl_image_format){CL_RGBA, CL_UNORM_INT8}, desc, texels);
        cl_kernel kernel =
            build_kernel(arena_printf(&arena,
                                      "kernel void k(read_only %s image, global float4 *c, sampler_t s) {"
                                      "c += get_global_id(0); *c = read_imagef(image, s, c->%s); }",
                                      shape->type, shape->coordinates),
                         NULL);
        for (size_t s = 0; s < COUNT_OF(samplings); s++) check_sampling(kernel, image, shape, samplings[s]);
        assert_ok(clReleaseKernel(kernel));
        assert_ok(clReleaseMemObject(image));
    }
    arena_free(&arena);
}

static void wild_coordinates_touch_nothing(void **state) {
    (void)state;
    float depths[4] = {1, 2, 3, 4}, out[32] = {0};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2};
    cl_mem image = new_image((cl_image_format){CL_DEPTH, CL_FLOAT}, desc, depths);
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(read_write image2d_depth_t image, global float *out) {
                                        int i = get_global_id(0), far = 2u << i % 31;
                                        write_imagef(image, (int2)(far, 0), 9);
                                        write_imagef(image, (int2)(0, far), 9);
                                        out[i] =
                                            read_imagef(image, (int2)(1, far)) + read_imagef(image, (int2)(i & 1, 1));
                                    }),
                                    "-cl-std=CL2.0");
    run_on_image(kernel, image, COUNT_OF(out), out, sizeof out);
    for (size_t i = 0; i < COUNT_OF(out); i++) assert_float_equal(out[i], depths[2 + i % 2], 0);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseMemObject(image));
}

static void block_reads_repeat_the_edges(void **state) {
    (void)state;
    enum { WIDTH = 10, HEIGHT = 6, LANES = 16 };
    uint32_t pixels[HEIGHT][WIDTH], out[LANES][4] = {0};
    for (int i = 0; i < PIXELS; i++) pixels[i / WIDTH][i % WIDTH] = random_bits() >> 32;
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem image = new_image((cl_image_format){CL_RGBA, CL_UNORM_INT8}, desc, pixels);
    const char *source = SOURCE(
        __attribute__((reqd_work_group_size(16, 1, 1))) kernel void k(read_write image2d_t image, global uint4 * out) {
            out[get_global_id(0)] = intel_sub_group_block_read4(image, (int2)(-8, 3));
            intel_sub_group_block_write_us2(image, (int2)(16, -1), (ushort2)(1, 0x707));
        });
    cl_kernel kernel = build_kernel(source, "-cl-std=CL2.0");
    run_on_image(kernel, image, LANES, out, sizeof out);
    for (int i = 0; i < 4 * LANES; i++) {
        int x = address(CL_ADDRESS_CLAMP_TO_EDGE, i / 4 - 2, WIDTH);
        assert_int_equal(out[i / 4][i % 4], pixels[address(CL_ADDRESS_CLAMP_TO_EDGE, 3 + i % 4, HEIGHT)][x]);
    }
    uint32_t written[HEIGHT][WIDTH];
    assert_ok(clEnqueueReadImage(cl.queue, image, true, (size_t[3]){0}, (size_t[]){WIDTH, HEIGHT, 1}, 0, 0, written, 0,
                                 NULL, NULL));
    memset(&pixels[0][4], 7, (WIDTH - 4) * sizeof **pixels);
    assert_memory_equal(written, pixels, sizeof pixels);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseMemObject(image));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_convert),
        cmocka_unit_test(samplers_address_and_filter),
        cmocka_unit_test(wild_coordinates_touch_nothing),
        cmocka_unit_test(block_reads_repeat_the_edges),
    };
    return RUN_TESTS(tests);
}
