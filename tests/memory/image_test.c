// The host's side of images and samplers.
#include "memory/fixtures.h"

#include <fenv.h>
#include <math.h>

#define IMAGE_INFO(image, name) INFO(size_t, clGetImageInfo, image, name)
#define ORIGIN XYZ(0, 0, 0)

static const cl_image_format rgba8 = {CL_RGBA, CL_UNORM_INT8};

static cl_mem try_image(cl_int expected, cl_mem_flags flags, cl_image_format format, cl_image_desc desc, void *host) {
    return CREATE(expected, clCreateImage, cl.context, flags, &format, &desc, host);
}

static cl_image_desc flat(size_t width, size_t height, size_t pitch, cl_mem parent) {
    return (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D,
                           .image_width = width,
                           .image_height = height,
                           .image_row_pitch = pitch,
                           .mem_object = parent};
}

static bool is_listed(cl_mem_flags flags, cl_mem_object_type type, cl_image_format format) {
    cl_image_format formats[256];
    cl_uint count;
    assert_ok(clGetSupportedImageFormats(cl.context, flags, type, COUNT_OF(formats), formats, &count));
    while (count--)
        if (memcmp(&formats[count], &format, sizeof format) == 0) return true;
    return false;
}

TEST(formats_depend_on_type_and_access) {
    const cl_image_format srgb = {CL_sRGBA, CL_UNORM_INT8}, depth = {CL_DEPTH, CL_FLOAT};
    cl_image_format two[2] = {0};
    cl_uint count;
    assert_true(
        is_listed(CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE3D, (cl_image_format){CL_RG, CL_HALF_FLOAT}));
    assert_true(is_listed(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, srgb));
    assert_false(is_listed(CL_MEM_WRITE_ONLY, CL_MEM_OBJECT_IMAGE2D, srgb));
    assert_true(is_listed(0, CL_MEM_OBJECT_IMAGE2D_ARRAY, depth));
    assert_false(is_listed(0, CL_MEM_OBJECT_IMAGE3D, depth));
    assert_ok(clGetSupportedImageFormats(cl.context, 0, CL_MEM_OBJECT_IMAGE1D, 1, two, &count));
    assert_true(count > 1 && two[0].image_channel_order && !two[1].image_channel_order);
    assert_status(clGetSupportedImageFormats(cl.context, 0, CL_MEM_OBJECT_IMAGE1D, 0, two, NULL), CL_INVALID_VALUE);
    assert_status(clGetSupportedImageFormats(cl.context, 0, CL_MEM_OBJECT_BUFFER, 0, NULL, &count), CL_INVALID_VALUE);
}

TEST(creation_checks_its_arguments) {
    char host[256];
    cl_image_desc square = flat(4, 4, 0, NULL);
    CREATE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, cl.context, 0, NULL, &square, NULL);
    CREATE(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, cl.context, 0, &rgba8, NULL, NULL);
    CREATE(CL_INVALID_PROPERTY, clCreateImageWithProperties, cl.context, (cl_mem_properties[]){1, 1, 0}, 0, &rgba8,
           &square, NULL);
    try_image(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0, (cl_image_format){CL_R, CL_UNORM_SHORT_565}, square, NULL);
    try_image(CL_IMAGE_FORMAT_NOT_SUPPORTED, 0, (cl_image_format){CL_Rx, CL_FLOAT}, square, NULL);
    try_image(CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_MEM_WRITE_ONLY, (cl_image_format){CL_sRGBA, CL_UNORM_INT8}, square,
              NULL);
    try_image(CL_INVALID_HOST_PTR, 0, rgba8, square, host);
    try_image(CL_INVALID_IMAGE_SIZE, 0, rgba8, flat(4, 0, 0, NULL), NULL);
    try_image(CL_INVALID_IMAGE_SIZE, 0, rgba8, flat((1UL << 32) + 1, 1, 0, NULL), NULL);
    try_image(CL_INVALID_IMAGE_SIZE, CL_MEM_USE_HOST_PTR, rgba8, flat(4, 4, 1UL << 62, NULL), host);
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, 0, rgba8, flat(4, 4, 16, NULL), NULL);
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, CL_MEM_USE_HOST_PTR, rgba8, flat(4, 4, 18, NULL), host);
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, 0, rgba8,
              (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1}, NULL);
    CREATE(CL_INVALID_IMAGE_SIZE, clCreateImage2D, cl.context, CL_MEM_USE_HOST_PTR, &rgba8, 4, 4, 12, host);
    CREATE(CL_INVALID_IMAGE_SIZE, clCreateImage3D, cl.context, 0, &rgba8, 4, 4, 1, 0, 0, NULL);
    CREATE(CL_INVALID_IMAGE_SIZE, clCreateImage3D, cl.context, CL_MEM_USE_HOST_PTR, &rgba8, 2, 2, 2, 8, 20, host);
    square.num_mip_levels = 2;
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, 0, rgba8, square, NULL);
}

// Each image is five pixels wide, and has three of whatever else it has.
static const struct Shape {
    cl_mem_object_type type;
    size_t region[3], steps[3], height, depth, layers, slice_pitch;
} shapes[] = {
    {CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}, {4, 0, 0}, 0, 0, 0, 0},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 3, 1}, {4, 96, 0}, 0, 0, 3, 96},
    {CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}, {4, 24, 0}, 3, 0, 0, 0},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 3}, {4, 24, 96}, 3, 0, 3, 96},
    {CL_MEM_OBJECT_IMAGE3D, {5, 3, 3}, {4, 24, 96}, 3, 3, 0, 96},
};
enum { ROW_PITCH = 24, SHAPE_BYTES = 3 * 96 };

static void check_queries(cl_mem image, const struct Shape *shape) {
    assert_int_equal(INFO(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order, CL_RGBA);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_ELEMENT_SIZE), 4);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_WIDTH), 5);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_HEIGHT), shape->height);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_DEPTH), shape->depth);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_ARRAY_SIZE), shape->layers);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_ROW_PITCH), ROW_PITCH);
    assert_int_equal(IMAGE_INFO(image, CL_IMAGE_SLICE_PITCH), shape->slice_pitch);
    assert_int_equal(INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS), 0);
    assert_status(clGetImageInfo(image, CL_MEM_SIZE, 0, NULL, NULL), CL_INVALID_VALUE);
}

static void check_last_pixel_maps(cl_mem image, const struct Shape *shape, const unsigned char *host) {
    const size_t *region = shape->region, *steps = shape->steps, last[] = {region[0] - 1, region[1] - 1, region[2] - 1};
    size_t row, slice;
    void *pixel = CREATE(CL_SUCCESS, clEnqueueMapImage, cl.queue, image, CL_TRUE, CL_MAP_READ, last, XYZ(1, 1, 1), &row,
                         &slice, NO_EVENTS);
    assert_ptr_equal(pixel, host + last[0] * steps[0] + last[1] * steps[1] + last[2] * steps[2]);
    assert_int_equal(row, ROW_PITCH);
    assert_int_equal(slice, shape->slice_pitch);
    assert_ok(clEnqueueUnmapMemObject(cl.queue, image, pixel, NO_EVENTS));
}

// The pixels pass through every kind of transfer on their way back to the host.
TEST(every_type_keeps_its_pixels_and_padding) {
    for (const struct Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const size_t *region = shape->region;
        unsigned char *source = random_bytes(SHAPE_BYTES), target[SHAPE_BYTES] = {0}, model[SHAPE_BYTES] = {0},
                      staged[SHAPE_BYTES];
        cl_image_desc desc = {shape->type, 5, 3, 3, 3, ROW_PITCH, shape->slice_pitch, 0, 0, {NULL}};
        cl_mem first = try_image(CL_SUCCESS, CL_MEM_COPY_HOST_PTR, rgba8, desc, source);
        cl_mem last = try_image(CL_SUCCESS, CL_MEM_USE_HOST_PTR, rgba8, desc, target);
        desc.image_row_pitch = desc.image_slice_pitch = 0;
        cl_mem packed = try_image(CL_SUCCESS, 0, rgba8, desc, NULL), buffer = new_buffer(SHAPE_BYTES, NULL);
        assert_ok(clEnqueueCopyImageToBuffer(cl.queue, first, buffer, ORIGIN, region, 7, NO_EVENTS));
        assert_ok(clEnqueueCopyBufferToImage(cl.queue, buffer, packed, 7, ORIGIN, region, NO_EVENTS));
        assert_ok(clEnqueueReadImage(cl.queue, packed, CL_FALSE, ORIGIN, region, 21, 70, staged, NO_EVENTS));
        assert_ok(clEnqueueFillImage(cl.queue, packed, (float[4]){0}, ORIGIN, region, NO_EVENTS));
        assert_ok(clEnqueueWriteImage(cl.queue, packed, CL_FALSE, ORIGIN, region, 21, 70, staged, NO_EVENTS));
        assert_ok(clEnqueueCopyImage(cl.queue, packed, last, ORIGIN, ORIGIN, region, NO_EVENTS));
        check_last_pixel_maps(last, shape, target);
        update_host(last);
        for (size_t row = 0; row < region[1] * region[2]; row++) {
            size_t at = row % region[1] * shape->steps[1] + row / region[1] * shape->steps[2];
            memcpy(model + at, source + at, 20);
        }
        assert_memory_equal(target, model, SHAPE_BYTES);
        check_queries(first, shape);
        cl_mem all[] = {first, last, packed, buffer};
        for (size_t i = 0; i < COUNT_OF(all); i++) assert_ok(clReleaseMemObject(all[i]));
        free(source);
    }
}

TEST(fills_convert_colours_in_any_rounding_mode) {
    const float real[] = {0.5F, -2, NAN, 0.25F};
    const int32_t integer[] = {300, -300, 7, -1};
    const struct {
        cl_image_format format;
        const void *color, *pixel;
    } cases[] = {
        {{CL_RGBA, CL_UNORM_INT8}, real, (uint8_t[]){128, 0, 0, 64}},
        {{CL_BGRA, CL_SNORM_INT8}, real, (int8_t[]){0, -128, 64, 32}},
        {{CL_ARGB, CL_SIGNED_INT8}, integer, (int8_t[]){-1, 127, -128, 7}},
        {{CL_ABGR, CL_UNSIGNED_INT8}, integer, (uint8_t[]){255, 7, 255, 255}},
        {{CL_sRGBA, CL_UNORM_INT8}, real, (uint8_t[]){188, 0, 0, 64}},
        {{CL_RA, CL_HALF_FLOAT}, real, (uint16_t[]){0x3800, 0x3400}},
        {{CL_RG, CL_SIGNED_INT16}, integer, (int16_t[]){300, -300}},
        {{CL_A, CL_FLOAT}, real, &real[3]},
        {{CL_DEPTH, CL_UNORM_INT16}, &(float){1}, (uint16_t[]){65535}},
    };
    fesetround(FE_DOWNWARD);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char pixel[16];
        cl_mem image = new_flat_image(0, cases[i].format, 3, 3);
        assert_ok(clEnqueueFillImage(cl.queue, image, cases[i].color, XYZ(1, 1, 0), XYZ(2, 2, 1), NO_EVENTS));
        assert_ok(clEnqueueReadImage(cl.queue, image, CL_TRUE, XYZ(2, 2, 0), XYZ(1, 1, 1), 0, 0, pixel, NO_EVENTS));
        assert_memory_equal(pixel, cases[i].pixel, IMAGE_INFO(image, CL_IMAGE_ELEMENT_SIZE));
        assert_ok(clReleaseMemObject(image));
    }
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
}

TEST(views_share_their_bytes) {
    char pixel[4];
    cl_mem buffer = new_buffer(16, "0123456789abcdef");
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = buffer};
    cl_mem strip = try_image(CL_SUCCESS, 0, rgba8, line, NULL),
           image = try_image(CL_SUCCESS, CL_MEM_READ_ONLY, rgba8, flat(1, 2, 8, buffer), NULL);
    cl_mem srgb = try_image(CL_SUCCESS, 0, (cl_image_format){CL_sRGBA, CL_UNORM_INT8}, flat(1, 2, 0, image), NULL);
    assert_ptr_equal(INFO(cl_mem, clGetImageInfo, strip, CL_IMAGE_BUFFER), buffer);
    try_image(CL_INVALID_IMAGE_SIZE, 0, rgba8, flat(1, 3, 8, buffer), NULL);
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, 0, rgba8, flat(2, 2, 0, image), NULL);
    try_image(CL_INVALID_IMAGE_DESCRIPTOR, 0, rgba8, flat(4, 1, 0, strip), NULL);
    try_image(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0, (cl_image_format){CL_BGRA, CL_UNORM_INT8}, flat(1, 2, 0, image),
              NULL);
    try_image(CL_INVALID_VALUE, CL_MEM_WRITE_ONLY, rgba8, flat(1, 2, 0, image), NULL);
    assert_status(clEnqueueCopyImageToBuffer(cl.queue, strip, buffer, ORIGIN, XYZ(1, 1, 1), 8, NO_EVENTS),
                  CL_INVALID_MEM_OBJECT);
    assert_ok(clEnqueueWriteImage(cl.queue, strip, CL_TRUE, XYZ(2, 0, 0), XYZ(1, 1, 1), 0, 0, "WEFT", NO_EVENTS));
    assert_buffer_holds(buffer, "01234567WEFTcdef", 16);
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseMemObject(strip));
    assert_ok(clReleaseMemObject(image));
    assert_ok(clEnqueueReadImage(cl.queue, srgb, CL_TRUE, XYZ(0, 1, 0), XYZ(1, 1, 1), 0, 0, pixel, NO_EVENTS));
    assert_memory_equal(pixel, "WEFT", 4);
    assert_ok(clReleaseMemObject(srgb));
}

TEST(transfers_check_their_arguments) {
    char host[64];
    const size_t *pair = XYZ(2, 2, 1);
    cl_mem image = new_flat_image(CL_MEM_HOST_READ_ONLY, rgba8, 4, 4), buffer = new_buffer(16, NULL);
    cl_mem other = new_flat_image(0, (cl_image_format){CL_R, CL_FLOAT}, 4, 4);
    const size_t *wrong[][2] = {{NULL, pair},         {ORIGIN, NULL},       {ORIGIN, XYZ(1, 1, 0)},
                                {XYZ(3, 0, 0), pair}, {XYZ(0, 0, 1), pair}, {XYZ(0, SIZE_MAX, 0), pair}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_status(clEnqueueFillImage(cl.queue, image, host, wrong[i][0], wrong[i][1], NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueFillImage(cl.queue, image, NULL, ORIGIN, pair, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueReadImage(cl.queue, image, CL_TRUE, ORIGIN, pair, 7, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueReadImage(cl.queue, buffer, CL_TRUE, ORIGIN, pair, 0, 0, host, NO_EVENTS),
                  CL_INVALID_MEM_OBJECT);
    assert_status(clEnqueueWriteImage(cl.queue, image, CL_TRUE, ORIGIN, pair, 0, 0, host, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(clEnqueueCopyImage(cl.queue, image, other, ORIGIN, ORIGIN, pair, NO_EVENTS),
                  CL_IMAGE_FORMAT_MISMATCH);
    assert_status(clEnqueueCopyImage(cl.queue, image, image, ORIGIN, XYZ(1, 1, 0), pair, NO_EVENTS),
                  CL_MEM_COPY_OVERLAP);
    assert_ok(clEnqueueCopyImage(cl.queue, image, image, ORIGIN, XYZ(2, 1, 0), pair, NO_EVENTS));
    assert_status(clEnqueueCopyBufferToImage(cl.queue, buffer, image, 1, ORIGIN, pair, NO_EVENTS), CL_INVALID_VALUE);
    CREATE(CL_INVALID_VALUE, clEnqueueMapImage, cl.queue, image, CL_TRUE, CL_MAP_READ, ORIGIN, pair, NULL, NULL,
           NO_EVENTS);
    assert_status(clGetImageInfo(buffer, CL_IMAGE_WIDTH, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
    assert_ok(clReleaseMemObject(image));
    assert_ok(clReleaseMemObject(other));
    assert_ok(clReleaseMemObject(buffer));
}

TEST(samplers_report_their_settings) {
    for (cl_addressing_mode mode = CL_ADDRESS_NONE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++) {
        cl_sampler sampler = CREATE(CL_SUCCESS, clCreateSampler, cl.context, CL_FALSE, mode, CL_FILTER_LINEAR);
        assert_int_equal(INFO(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), mode);
        assert_int_equal(INFO(cl_filter_mode, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
        assert_false(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS));
        assert_ok(clReleaseSampler(sampler));
    }
    cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST, 0}, seen[3];
    cl_sampler sampler = CREATE(CL_SUCCESS, clCreateSamplerWithProperties, cl.context, list);
    assert_true(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS));
    assert_int_equal(INFO(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
    assert_ptr_equal(INFO(cl_context, clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT), cl.context);
    assert_ok(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES, sizeof seen, seen, NULL));
    assert_memory_equal(seen, list, sizeof list);
    assert_ok(clRetainSampler(sampler));
    assert_int_equal(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_REFERENCE_COUNT), 2);
    assert_status(clGetSamplerInfo(sampler, CL_MEM_SIZE, 0, NULL, NULL), CL_INVALID_VALUE);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseSampler(sampler));
}

TEST(samplers_check_their_arguments) {
    const cl_sampler_properties wrong[][5] = {
        {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR},
        {CL_SAMPLER_FILTER_MODE, CL_ADDRESS_NONE},
        {CL_SAMPLER_ADDRESSING_MODE, CL_FILTER_LINEAR},
        {CL_SAMPLER_NORMALIZED_COORDS, 2},
        {CL_MEM_SIZE, 1}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        CREATE(CL_INVALID_VALUE, clCreateSamplerWithProperties, cl.context, wrong[i]);
    CREATE(CL_INVALID_CONTEXT, clCreateSampler, (cl_context)cl.queue, CL_TRUE, CL_ADDRESS_NONE, CL_FILTER_LINEAR);
    assert_status(clReleaseSampler((cl_sampler)cl.queue), CL_INVALID_SAMPLER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_depend_on_type_and_access),
        cmocka_unit_test(creation_checks_its_arguments),
        cmocka_unit_test(every_type_keeps_its_pixels_and_padding),
        cmocka_unit_test(fills_convert_colours_in_any_rounding_mode),
        cmocka_unit_test(views_share_their_bytes),
        cmocka_unit_test(transfers_check_their_arguments),
        cmocka_unit_test(samplers_report_their_settings),
        cmocka_unit_test(samplers_check_their_arguments),
    };
    return RUN_TESTS(tests);
}
