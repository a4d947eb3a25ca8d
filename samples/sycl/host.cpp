// Runs the SPIR-V of the three SYCL programs through OpenCL, and checks the results as they do.
// usage: sycl_host ray_tracer|reduction|usm MODULE.spv [PICTURE.png]
#include "data.hpp"
#include "scene.hpp"

#include <CL/cl.h>
#include <cstring>

extern "C" {
#include "sample.h"
}

// A SYCL kernel has the mangled name of its class, and an argument for each member.
class Kernel {
    Sample &sample;
    cl_kernel kernel;
    cl_uint arguments = 0;

  public:
    Kernel(Sample &sample, const char *path, const char *name) : sample(sample) {
        size_t size;
        char *module = sample_read(path, &size);
        cl_int status;
        cl_program program = clCreateProgramWithIL(sample.context, module, size, &status);
        CHECK(status);
        free(module);
        kernel = sample_build(&sample, program, name);
    }

    ~Kernel() { clReleaseKernel(kernel); }

    void pass(size_t size, const void *value) { CHECK(clSetKernelArg(kernel, arguments++, size, value)); }
    void pass_shared(const void *pointer) { CHECK(clSetKernelArgSVMPointer(kernel, arguments++, pointer)); }

    // An accessor is its memory, the range that it covers, the buffer's range, and an offset.
    void pass_accessor(size_t size, const void *memory, size_t count) {
        pass(size, memory);
        for (size_t value : {count, count, size_t(0)}) pass(sizeof value, &value);
    }

    void run(cl_uint dimensions, const size_t *size, const size_t *group) {
        cl_event event;
        CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, dimensions, nullptr, size, group, 0, nullptr, &event));
        printf("Time: %.2f ms\n", sample_milliseconds(event));
    }
};

template <typename T> static T *new_shared(const Sample &sample, size_t count) {
    void *memory = clSVMAlloc(sample.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, count * sizeof(T), 0);
    CHECK(memory ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return static_cast<T *>(memory);
}

static size_t run_ray_tracer(Sample &sample, const char *module, const char *output) {
    std::vector<Sphere> spheres = make_scene();
    std::vector<uint32_t> picture(WIDTH * HEIGHT);
    size_t bytes = picture.size() * sizeof picture[0];
    cl_mem picture_buffer = sample_buffer(&sample, CL_MEM_WRITE_ONLY, bytes, nullptr);
    cl_mem sphere_buffer = sample_buffer(&sample, CL_MEM_COPY_HOST_PTR, SPHERES * sizeof(Sphere), spheres.data());
    Kernel kernel(sample, module, "_ZTS6Render");
    kernel.pass_accessor(sizeof(cl_mem), &picture_buffer, picture.size());
    kernel.pass_accessor(sizeof(cl_mem), &sphere_buffer, spheres.size());
    kernel.pass(sizeof CAMERA, &CAMERA);
    const size_t size[] = {WIDTH, HEIGHT}, group[] = {GROUP, GROUP}; // SYCL lists dimensions the other way round
    kernel.run(2, size, group);
    CHECK(clEnqueueReadBuffer(sample.queue, picture_buffer, CL_TRUE, 0, bytes, picture.data(), 0, nullptr, nullptr));
    CHECK(clReleaseMemObject(picture_buffer));
    CHECK(clReleaseMemObject(sphere_buffer));
    if (output) sample_write_png(output, reinterpret_cast<const cl_uchar4 *>(picture.data()), WIDTH, HEIGHT);
    return count_wrong_pixels(picture.data(), spheres);
}

static size_t run_reduction(Sample &sample, const char *module) {
    auto *values = new_shared<int32_t>(sample, VALUES);
    auto *totals = new_shared<Totals>(sample, 1);
    fill_values(values);
    *totals = {};
    Kernel kernel(sample, module, "_ZTS6Reduce");
    kernel.pass_accessor(REDUCTION_GROUP * sizeof(int64_t), nullptr, REDUCTION_GROUP);
    kernel.pass_shared(values);
    kernel.pass_shared(totals);
    kernel.run(1, &REDUCTION_ITEMS, &REDUCTION_GROUP);
    size_t wrong = count_wrong_totals(*totals, values);
    clSVMFree(sample.context, values);
    clSVMFree(sample.context, totals);
    return wrong;
}

static size_t run_usm(Sample &sample, const char *module) {
    auto *nodes = new_shared<Node>(sample, NODES);
    link_nodes(nodes);
    Kernel kernel(sample, module, "_ZTS5Climb");
    kernel.pass_shared(nodes);
    kernel.run(1, &NODES, nullptr);
    size_t wrong = count_wrong_nodes(nodes);
    clSVMFree(sample.context, nodes);
    return wrong;
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc > 2 && !std::strcmp(argv[1], name); };
    if (!is("ray_tracer") && !is("reduction") && !is("usm")) {
        fputs("usage: sycl_host ray_tracer|reduction|usm MODULE.spv [PICTURE.png]\n", stderr);
        return EXIT_FAILURE;
    }
    Sample sample = sample_open(sample_device());
    size_t wrong = is("ray_tracer")  ? run_ray_tracer(sample, argv[2], argv[3])
                   : is("reduction") ? run_reduction(sample, argv[2])
                                     : run_usm(sample, argv[2]);
    sample_close(&sample);
    return sample_verdict(wrong);
}
