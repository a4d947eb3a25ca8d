// Blurs a test pattern through images and a sampler.
// usage: image_filter [PICTURE.png]
#include "sample.h"

enum { WIDTH = 320, HEIGHT = 200 };

static cl_uchar4 input[HEIGHT][WIDTH], output[HEIGHT][WIDTH];

static int clamp(int value, int size) { return value < 0 ? 0 : value < size ? value : size - 1; }

static int expected(int x, int y, int channel) {
    static const int weights[] = {1, 4, 6, 4, 1};
    int sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            sum += weights[i] * weights[j] * input[clamp(y + j - 2, HEIGHT)][clamp(x + i - 2, WIDTH)].s[channel];
    return (sum + 128) / 256;
}

static cl_mem create_image(const Sample *sample, cl_mem_flags flags, void *pixels) {
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_int status;
    cl_mem image = clCreateImage(sample->context, flags, &format, &shape, pixels, &status);
    CHECK(status);
    return image;
}

int main(int argc, char **argv) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            input[y][x] = (cl_uchar4){{(x ^ y) & 16 ? 255 : 0, y, (x * x + y * y) & 1024 ? 255 : 60, 255}};

    Sample sample = sample_open(sample_device());
    cl_kernel kernel = sample_kernel(&sample, "image_filter/image_filter.cl", "blur");
    cl_mem in = create_image(&sample, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, input);
    cl_mem out = create_image(&sample, CL_MEM_WRITE_ONLY, NULL);
    SET_ARG(kernel, 0, in);
    SET_ARG(kernel, 1, out);
    const size_t origin[3] = {0}, size[] = {WIDTH, HEIGHT, 1};
    CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(sample.queue, out, CL_TRUE, origin, size, 0, 0, output, 0, NULL, NULL));
    if (argc > 1) sample_write_png(argv[1], *output, WIDTH, HEIGHT);

    size_t wrong = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 4; c++) wrong += abs(output[y][x].s[c] - expected(x, y, c)) > 1;
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    return sample_verdict(wrong);
}
