// A program for `weft record` to watch. Its argument names a scene, which checks its own results.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "sample.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <string.h>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(cl_int) };

static Sample sample;

#define MADE(function, ...)                                                                                            \
    ({                                                                                                                 \
        cl_int status;                                                                                                 \
        __auto_type made = function(__VA_ARGS__, &status);                                                             \
        CHECK(status);                                                                                                 \
        made;                                                                                                          \
    })
#define EXPECT(condition) CHECK((condition) ? CL_SUCCESS : CL_INVALID_VALUE)
#define SOURCE(...) #__VA_ARGS__

static cl_program program_of(const char *source) {
    return MADE(clCreateProgramWithSource, sample.context, 1, &source, NULL);
}

static cl_kernel only_kernel(cl_program program) {
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(clReleaseProgram(program));
    return kernel;
}

static cl_kernel kernel_of(const char *source) {
    cl_program program = program_of(source);
    CHECK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    return only_kernel(program);
}

static cl_int *fill_ramp(cl_int *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = (cl_int)i;
    return values;
}

static cl_mem ramp(cl_mem_flags flags, size_t count) {
    cl_int *values = fill_ramp(malloc(count * sizeof *values), count);
    cl_mem buffer = sample_buffer(&sample, flags | CL_MEM_COPY_HOST_PTR, count * sizeof *values, values);
    free(values);
    return buffer;
}

static cl_int element(cl_mem buffer, size_t index) {
    cl_int value;
    CHECK(
        clEnqueueReadBuffer(sample.queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static void set_objects(cl_kernel kernel, cl_uint count, const cl_mem *objects) {
    for (cl_uint i = 0; i < count; i++) SET_ARG(kernel, i, objects[i]);
}

static void launch(cl_kernel kernel, size_t items) {
    CHECK(clEnqueueNDRangeKernel(sample.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static cl_mem part_of(cl_mem buffer, size_t offset, size_t size) {
    return MADE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){offset, size});
}

// Each sum is right only if the arguments overlap as they do here.
static void aliases(void) {
    cl_kernel kernel = kernel_of(SOURCE(
        typedef struct {
            char step;
            long start;
        } Pair;
        kernel void aliases(global int *low, global int *high, global int *again, global int *hidden, global int *host,
                            global int *shifted, global int *none, local int *scratch, Pair pair) {
            size_t i = get_global_id(0);
            scratch[get_local_id(0)] = hidden[i] * pair.step + pair.start;
            barrier(CLK_LOCAL_MEM_FENCE);
            high[i] = scratch[31 - get_local_id(0)];
            again[i + 128] += low[i + 128] + !none;
            shifted[i] = high[i];
            host[i + 3] *= 2;
        }));
    static cl_int host[ITEMS + 4];
    cl_mem whole = ramp(0, 4 * ITEMS), low = part_of(whole, BYTES, BYTES);
    cl_mem objects[] = {low,
                        part_of(whole, BYTES + BYTES / 2, BYTES),
                        low,
                        ramp(CL_MEM_HOST_NO_ACCESS, ITEMS),
                        sample_buffer(&sample, CL_MEM_USE_HOST_PTR, BYTES, host + 1),
                        sample_buffer(&sample, CL_MEM_USE_HOST_PTR, BYTES, host + 4),
                        NULL};
    set_objects(kernel, 7, objects);
    CHECK(clSetKernelArg(kernel, 7, 32 * sizeof(cl_int), NULL));
    CHECK(clSetKernelArg(kernel, 8, 2 * sizeof(cl_long), (cl_long[]){3, 1000}));
    cl_kernel clone = MADE(clCloneKernel, kernel);
    CHECK(clEnqueueNDRangeKernel(sample.queue, clone, 1, &(size_t){32}, &(size_t){64}, &(size_t){32}, 0, NULL, NULL));
    EXPECT(element(whole, ITEMS + 128 + 32) == 2 * (63 * 3 + 1000) + 1);
    EXPECT(host[4 + 32] == 2 * (2 * (63 * 3 + 1000) + 1));
}

static cl_mem image(cl_channel_order order, cl_channel_type type, cl_image_desc description) {
    static cl_int values[8 * ITEMS];
    return MADE(clCreateImage, sample.context, description.buffer ? 0 : CL_MEM_COPY_HOST_PTR,
                &(cl_image_format){order, type}, &description,
                description.buffer ? NULL : fill_ramp(values, 8 * ITEMS));
}

static void images(void) {
    cl_kernel kernel = kernel_of(
        SOURCE(kernel void images(write_only image2d_t out, read_only image1d_array_t rows, read_only image3d_t volume,
                                  read_only image2d_array_t layers, read_only image2d_t pitched,
                                  read_only image1d_buffer_t line, global int *sums, sampler_t sampler) {
            int i = get_global_id(0), x = i % 4, y = i / 4;
            sums[i] = read_imagei(rows, (int2)(x, y)).x + read_imagei(volume, (int4)(x, 1, y, 0)).x +
                      read_imagei(layers, (int4)(x, 1, y, 0)).x + read_imagei(line, i).x +
                      read_imagei(pitched, sampler, (float2)(1.125f + x / 4.0f, (y + 0.5f) / 3)).x;
            write_imagef(out, (int2)(x, y), (float4)(sums[i] / 255.0f));
        }));
    cl_mem storage = ramp(0, 3 * 64);
    cl_mem objects[] = {
        image(CL_RGBA, CL_UNORM_INT8, (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, 4, 3}),
        image(CL_R, CL_SIGNED_INT32,
              (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, .image_array_size = 3}),
        image(CL_R, CL_SIGNED_INT32, (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE3D, 4, 2, 3}),
        image(CL_R, CL_SIGNED_INT32,
              (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, 5, 2, .image_array_size = 3}),
        image(CL_R, CL_SIGNED_INT32,
              (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, 4, 3, .image_row_pitch = 256, .buffer = storage}),
        image(CL_R, CL_SIGNED_INT32,
              (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, 12, .buffer = storage}),
        ramp(0, 12)};
    set_objects(kernel, 7, objects);
    cl_sampler sampler = MADE(clCreateSampler, sample.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST);
    SET_ARG(kernel, 7, sampler);
    launch(kernel, 12);
    EXPECT(element(objects[6], 9) == 9 + 21 + 26 + 9 + 129);
}

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static void shared(void) {
    cl_kernel kernel = kernel_of(SOURCE(
        typedef struct { global int *values; } Link;
        kernel void shared(global int *middle, global Link *links, Link within, global int *device) {
            int i = get_global_id(0);
            device[i] = middle[i - 8] + links[0].values[i] + within.values[i];
            if (!i) links[1].values = middle + 1;
        }));
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(sample.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    const cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
    cl_int *first = fill_ramp(clSVMAlloc(sample.context, flags, BYTES, 0), ITEMS);
    cl_int *linked = fill_ramp(clSVMAlloc(sample.context, flags, BYTES, 0), ITEMS);
    cl_int **links = clSVMAlloc(sample.context, flags, 2 * sizeof *links, 0);
    cl_int *host = fill_ramp(MADE(EXTENSION(clHostMemAllocINTEL), sample.context, NULL, BYTES, 0), ITEMS),
           *inner = host + 7;
    cl_int *out = MADE(EXTENSION(clSharedMemAllocINTEL), sample.context, sample.device, NULL, BYTES, 0);
    links[0] = linked + 100, links[1] = NULL;
    CHECK(clSetKernelArgSVMPointer(kernel, 0, first + 11));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, links));
    SET_ARG(kernel, 2, inner);
    CHECK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 3, out + 1));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof linked, &linked));
    launch(kernel, 64);
    CHECK(clEnqueueSVMFree(sample.queue, 1, (void *[]){linked}, NULL, NULL, 0, NULL, NULL));
    CHECK(EXTENSION(clMemBlockingFreeINTEL)(sample.context, host));
    CHECK(clFinish(sample.queue));
    EXPECT(out[1 + 5] == 8 + 105 + 12 && links[1] == first + 12);

    static cl_int system[ITEMS];
    cl_kernel other = kernel_of(SOURCE(kernel void on_system(global int *v) { v[get_global_id(0)] = 4; }));
    CHECK(clSetKernelArgSVMPointer(other, 0, system));
    launch(other, ITEMS);
    CHECK(clFinish(sample.queue));
    EXPECT(system[ITEMS - 1] == 4);
}

static cl_int run_alone(cl_kernel kernel) {
    cl_mem buffer = ramp(0, 1);
    SET_ARG(kernel, 0, buffer);
    CHECK(clEnqueueTask(sample.queue, kernel, 0, NULL, NULL));
    return element(buffer, 0);
}

static cl_program reloaded(cl_program program) {
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = MADE(clCreateProgramWithBinary, sample.context, 1, &sample.device, &size, &binary, NULL);
    free((void *)binary);
    return program;
}

static void linked(void) {
    cl_program header = program_of("#define SEVEN 7\n"),
               parts[] = {
                   program_of("#include \"lib/seven.h\"\nint seven(void) { return SEVEN * FACTOR; }"),
                   program_of("int nine(void) { return 9; }"),
                   program_of(
                       "int seven(void), nine(void); kernel void linked(global int *v) { *v = seven() + nine(); }")};
    for (int i = 0; i < 3; i++)
        CHECK(clCompileProgram(parts[i], 0, NULL, "-D FACTOR=10", 1, &header, (const char *[]){"lib/seven.h"}, NULL,
                               NULL));
    parts[1] = reloaded(parts[1]);
    parts[1] = MADE(clLinkProgram, sample.context, 0, NULL, "-create-library", 2, parts, NULL, NULL);
    EXPECT(run_alone(only_kernel(MADE(clLinkProgram, sample.context, 0, NULL, NULL, 2, parts + 1, NULL, NULL))) == 79);
}

static void specialised(void) {
    size_t size;
    char *il = sample_read("constant.spv", &size);
    cl_program program = MADE(clCreateProgramWithIL, sample.context, il, size);
    free(il);
    CHECK(clSetProgramSpecializationConstant(program, 5, sizeof(cl_int), &(cl_int){42}));
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK(clSetProgramSpecializationConstant(program, 5, sizeof(cl_int), &(cl_int){43}));
    EXPECT(run_alone(only_kernel(program)) == 42);
}

static void parent(void) {
    cl_queue_properties flags =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    cl_command_queue queue = MADE(clCreateCommandQueueWithProperties, sample.context, sample.device,
                                  (cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0});
    cl_kernel kernel = kernel_of(SOURCE(kernel void parent(global int *v, queue_t queue) {
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
          *v += 5;
        });
    }));
    SET_ARG(kernel, 1, queue);
    EXPECT(run_alone(kernel) == 5);
}

static cl_kernel doubler(cl_mem buffer) {
    cl_kernel kernel = kernel_of(SOURCE(kernel void twice(global int *v) { v[get_global_id(0)] *= 2; }));
    SET_ARG(kernel, 0, buffer);
    return kernel;
}

static cl_int enqueue_after(cl_command_queue queue, cl_kernel kernel, size_t items, size_t group, cl_event *wait,
                            cl_event *event) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, wait != NULL, wait, event);
}

// One launch overtakes another, which waits for this thread and whose result is overwritten at once.
static void events(void) {
    cl_command_queue queue = MADE(clCreateCommandQueue, sample.context, sample.device,
                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    cl_mem slow = ramp(0, ITEMS), quick = ramp(0, ITEMS);
    cl_kernel first = doubler(slow), second = doubler(quick);
    cl_event gate = MADE(clCreateUserEvent, sample.context), filled, held, overtaking;
    CHECK(clEnqueueFillBuffer(queue, slow, &(cl_int){21}, sizeof(cl_int), 0, BYTES, 1, &gate, &filled));
    CHECK(enqueue_after(queue, first, ITEMS, 1, &filled, &held));
    CHECK(clEnqueueFillBuffer(queue, slow, &(cl_int){-1}, sizeof(cl_int), 0, BYTES / 2, 1, &held, NULL));
    CHECK(enqueue_after(queue, second, ITEMS, 2, NULL, &overtaking));
    CHECK(clWaitForEvents(1, &overtaking));
    EXPECT(element(quick, 3) == 6);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    EXPECT(element(slow, 0) == -1 && element(slow, ITEMS - 1) == 42);
    cl_command_type type;
    CHECK(clGetEventInfo(held, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    EXPECT(type == CL_COMMAND_NDRANGE_KERNEL && sample_milliseconds(held) >= 0);

    cl_int refusal = enqueue_after(queue, second, ITEMS, 1 << 20, NULL, NULL);
    EXPECT(refusal == CL_INVALID_WORK_GROUP_SIZE || refusal == CL_INVALID_WORK_ITEM_SIZE);
    cl_event failing = MADE(clCreateUserEvent, sample.context), cancelled;
    CHECK(enqueue_after(queue, second, ITEMS, 4, &failing, &cancelled));
    CHECK(clSetUserEventStatus(failing, -1));
    EXPECT(clWaitForEvents(1, &cancelled) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && element(quick, 3) == 6);
}

static void *launch_all_shapes(void *unused) {
    cl_command_queue queue = MADE(clCreateCommandQueue, sample.context, sample.device, 0);
    cl_mem buffer = ramp(0, ITEMS);
    cl_kernel kernel = doubler(buffer);
    for (int i = 0; i < 16; i++) CHECK(enqueue_after(queue, kernel, ITEMS >> i % 8, 1, NULL, NULL));
    CHECK(clFinish(queue));
    EXPECT(element(buffer, 1) == 1 << 16);
    return unused;
}

static void threads(void) {
    pthread_t others[4];
    for (int i = 0; i < 4; i++) EXPECT(!pthread_create(&others[i], NULL, launch_all_shapes, NULL));
    for (int i = 0; i < 4; i++) pthread_join(others[i], NULL);
}

// Noise of 1.5 MiB, which does not compress.
static void large(void) {
    enum { COUNT = 3 << 17 };
    cl_kernel kernel = kernel_of(SOURCE(kernel void noise(global uint * v) {
        uint x = v[get_global_id(0)] * 2654435761u;
        v[get_global_id(0)] = (x ^ x >> 15) * 2246822519u;
    }));
    cl_mem buffer = ramp(0, COUNT);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, COUNT);
    EXPECT(element(buffer, 1) == (cl_int)((2654435761u ^ 2654435761u >> 15) * 2246822519u));
}

int main(int argc, char **argv) {
#define SCENE(name)                                                                                                    \
    {                                                                                                                  \
        #name, name                                                                                                    \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(aliases), SCENE(images), SCENE(shared),  SCENE(linked), SCENE(specialised),
                  SCENE(parent),  SCENE(events), SCENE(threads), SCENE(large)};
    sample = sample_open(sample_device());
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(argv[1], scenes[i].name)) return scenes[i].run(), EXIT_SUCCESS;
    return EXIT_FAILURE;
}
