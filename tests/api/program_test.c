#include "support/support.h"

#include "os/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const two_kernels = "kernel void k(global int *x) { x[get_global_id(0)] = 7; } kernel void j() {}";

static cl_program from_source(const char *source) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(cl.context, 1, &source, NULL, &status);
    assert_ok(status);
    return program;
}

static cl_program from_binary(const void *binary, size_t size, cl_int expected) {
    cl_int status, binary_status;
    cl_program program = clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, (const unsigned char **)&binary,
                                                   &binary_status, &status);
    assert_status(status, expected);
    assert_status(binary_status, expected);
    assert_true(!program == !!expected);
    return program;
}

static Bytes binary_of(cl_program program) {
    Bytes binary = {0};
    bytes_extend(&binary, INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(char *), &binary.data, NULL));
    return binary;
}

// Releases the original.
static cl_program through_binary(cl_program program) {
    Bytes binary = binary_of(program);
    cl_program copy = from_binary(binary.data, binary.size, CL_SUCCESS);
    bytes_free(&binary);
    assert_ok(clReleaseProgram(program));
    return copy;
}

static const char *build_text(cl_program program, cl_program_build_info name) {
    static char text[4096];
    assert_ok(clGetProgramBuildInfo(program, cl.device, name, sizeof text, text, NULL));
    return text;
}

static cl_uint binary_type(cl_program program) {
    return INFO(cl_uint, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BINARY_TYPE);
}

static cl_int build_status(cl_program program) {
    return INFO(cl_int, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_STATUS);
}

// What one work-item of the kernel "k" writes.
static int result_of(cl_program program) {
    cl_int status, result;
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    assert_ok(status);
    cl_mem buffer = new_buffer(sizeof result, NULL);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof result, &result);
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseKernel(kernel));
    return result;
}

static cl_program compiled(const char *source) {
    cl_program program = from_source(source);
    assert_ok(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(binary_type(program), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return program;
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs, cl_int expected) {
    cl_int status;
    cl_program program = clLinkProgram(cl.context, 0, NULL, options, count, inputs, NULL, NULL, &status);
    assert_status(status, expected);
    return program;
}

static void strings_are_joined(void **state) {
    (void)state;
    const char *strings[] = {"kernel void k(global int *x) ignored", "{ *x = ", "5; }"};
    char source[64];
    cl_program program = clCreateProgramWithSource(cl.context, 3, strings, (size_t[]){28, 0, 5}, NULL);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL));
    assert_string_equal(source, "kernel void k(global int *x){ *x = 5; }");
    assert_ok(clBuildProgram(program, 1, &cl.device, NULL, NULL, NULL));
    assert_string_equal(build_text(program, CL_PROGRAM_BUILD_LOG), "");
    assert_int_equal(result_of(program), 5);
    assert_ok(clReleaseProgram(program));
}

#define assert_refused(expected, function, ...)                                                                        \
    do {                                                                                                               \
        cl_int refusal;                                                                                                \
        assert_null(function(__VA_ARGS__, &refusal));                                                                  \
        assert_status(refusal, expected);                                                                              \
    } while (0)

static void creation_checks_its_arguments(void **state) {
    (void)state;
    const char *text = "x", *none = NULL;
    const unsigned char *bytes = (const unsigned char *)text;
    cl_context not_a_context = (cl_context)cl.queue;
    cl_device_id not_a_device = (cl_device_id)cl.queue;
    size_t size = 1;
    assert_refused(CL_INVALID_CONTEXT, clCreateProgramWithSource, not_a_context, 1, &text, NULL);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithSource, cl.context, 0, &text, NULL);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithSource, cl.context, 1, &none, NULL);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithIL, cl.context, NULL, 4);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithIL, cl.context, "not SPIR-V at all...", 20);
    assert_refused(CL_INVALID_VALUE, EXTENSION(clCreateProgramWithILKHR), cl.context, text, 0);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithBinary, cl.context, 0, NULL, &size, &bytes, NULL);
    assert_refused(CL_INVALID_DEVICE, clCreateProgramWithBinary, cl.context, 1, &not_a_device, &size, &bytes, NULL);
    assert_refused(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, cl.context, 1, &cl.device, "scan");
    from_binary(text, 0, CL_INVALID_VALUE);
    from_binary(text, 1, CL_INVALID_BINARY);
}

static void queries_follow_the_build(void **state) {
    (void)state;
    char names[16];
    size_t size;
    cl_program program = from_source(two_kernels);
    assert_int_equal(build_status(program), CL_BUILD_NONE);
    assert_int_equal(binary_type(program), CL_PROGRAM_BINARY_TYPE_NONE);
    assert_int_equal(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    assert_status(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, NULL, &size), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_refused(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    assert_ok(clBuildProgram(program, 0, NULL, "-D X=1", NULL, NULL));
    assert_int_equal(build_status(program), CL_BUILD_SUCCESS);
    assert_int_equal(binary_type(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_string_equal(build_text(program, CL_PROGRAM_BUILD_OPTIONS), "-D X=1");
    assert_int_equal(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 2);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
    assert_string_equal(names, "k;j");
    assert_ptr_equal(INFO(cl_context, clGetProgramInfo, program, CL_PROGRAM_CONTEXT), cl.context);
    assert_ptr_equal(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES), cl.device);
    assert_int_equal(INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES), 1);
    assert_false(INFO(cl_bool, clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT));
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_IL, 0, NULL, &size));
    assert_int_equal(size, 0);
    assert_ok(clRetainProgram(program));
    assert_int_equal(INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT), 2);
    assert_ok(clReleaseProgram(program));
    assert_status(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 2, names, NULL), CL_INVALID_VALUE);
    assert_status(clGetProgramInfo(program, CL_PROGRAM_BINARIES, 2, names, NULL), CL_INVALID_VALUE);
    assert_status(clGetProgramInfo(program, 0, 0, NULL, &size), CL_INVALID_VALUE);
    assert_status(clGetProgramBuildInfo(program, NULL, CL_PROGRAM_BUILD_LOG, 0, NULL, &size), CL_INVALID_DEVICE);
    assert_status(clSetProgramReleaseCallback(program, NULL, NULL), CL_INVALID_OPERATION);
    assert_status(clSetProgramSpecializationConstant(program, 1, 1, names), CL_INVALID_PROGRAM);
    assert_ok(clReleaseProgram(program));
}

static void count_call(cl_program program, void *calls) {
    assert_int_not_equal(build_status(program), CL_BUILD_IN_PROGRESS);
    ++*(int *)calls;
}

static void a_failed_build_has_a_log_and_can_be_repeated(void **state) {
    (void)state;
    int calls = 0;
    cl_program program = from_source("kernel void k(global int *x) {\n *x = VALUE; }");
    assert_status(clBuildProgram(program, 0, NULL, NULL, count_call, &calls), CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(build_status(program), CL_BUILD_ERROR);
    assert_non_null(strstr(build_text(program, CL_PROGRAM_BUILD_LOG), ":2:7: error"));
    assert_status(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, &calls), CL_INVALID_VALUE);
    assert_status(clBuildProgram(program, 1, NULL, NULL, NULL, NULL), CL_INVALID_VALUE);
    assert_status(clBuildProgram(program, 1, (cl_device_id *)&cl.queue, NULL, NULL, NULL), CL_INVALID_DEVICE);
    assert_ok(clBuildProgram(program, 0, NULL, "-DVALUE=3", count_call, &calls));
    assert_int_equal(calls, 2);
    assert_int_equal(result_of(program), 3);

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    assert_status(clBuildProgram(program, 0, NULL, "-DVALUE=4", NULL, NULL), CL_INVALID_OPERATION);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clBuildProgram(program, 0, NULL, "-DVALUE=4", NULL, NULL));
    assert_int_equal(result_of(program), 4);
    assert_ok(clReleaseProgram(program));
}

static void binaries_of_every_type_load(void **state) {
    (void)state;
    cl_program programs[] = {through_binary(build_program(two_kernels, NULL)), through_binary(compiled(two_kernels))};
    assert_int_equal(binary_type(programs[0]), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_status(clCompileProgram(programs[0], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        assert_ok(clBuildProgram(programs[i], 0, NULL, "-D UNUSED", NULL, NULL));
        assert_int_equal(result_of(programs[i]), 7);
        cl_kernel kernel = clCreateKernel(programs[i], "k", NULL);
        char type[8];
        assert_ok(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL));
        assert_string_equal(type, "int*");
        assert_ok(clReleaseKernel(kernel));
        Bytes binary = binary_of(programs[i]);
        from_binary(binary.data, binary.size - 1, CL_INVALID_BINARY);
        binary.data[binary.size / 2] ^= 1;
        from_binary(binary.data, binary.size, CL_INVALID_BINARY);
        bytes_free(&binary);
        assert_ok(clReleaseProgram(programs[i]));
    }
}

static void a_binary_of_format_1_runs(void **state) {
    (void)state;
    Bytes binary = {0};
    assert_true(os_read_file(WEFT_TESTS_DIR "/api/fixtures/format_1.bin", &binary));
    assert_int_equal(binary.data[8], 1);
    cl_program program = from_binary(binary.data, binary.size, CL_SUCCESS);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(result_of(program), 1042);
    assert_int_equal(result_of(program), 1043);
    assert_ok(clReleaseProgram(program));
    bytes_free(&binary);
}

static void objects_and_libraries_link(void **state) {
    (void)state;
    cl_program header = from_source("int twice(int x);\n#define SEED 21\n");
    cl_program user = from_source("#include \"a/b.h\"\nkernel void k(global int *x) { *x = twice(SEED); }");
    const char *name = "a/b.h";
    assert_status(clCompileProgram(user, 0, NULL, NULL, 1, &header, NULL, NULL, NULL), CL_INVALID_VALUE);
    assert_status(clCompileProgram(user, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_COMPILE_PROGRAM_FAILURE);
    assert_status(clCompileProgram(user, 0, NULL, "-bad", 1, &header, &name, NULL, NULL), CL_INVALID_COMPILER_OPTIONS);
    assert_ok(clCompileProgram(user, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    cl_program helper = compiled("int twice(int x) { return 2 * x; }");
    cl_program library = through_binary(linked("-create-library", 1, &helper, CL_SUCCESS));
    assert_int_equal(binary_type(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program whole = linked(NULL, 2, (cl_program[]){user, library}, CL_SUCCESS);
    assert_int_equal(result_of(whole), 42);

    cl_program incomplete = linked(NULL, 1, &user, CL_LINK_PROGRAM_FAILURE);
    assert_non_null(strstr(build_text(incomplete, CL_PROGRAM_BUILD_LOG), "twice"));
    assert_null(linked("-bad", 1, &helper, CL_INVALID_LINKER_OPTIONS));
    assert_null(linked(NULL, 0, NULL, CL_INVALID_VALUE));
    assert_null(linked(NULL, 2, (cl_program[]){user, header}, CL_INVALID_OPERATION));
    assert_null(linked(NULL, 1, (cl_program *)&cl.queue, CL_INVALID_PROGRAM));
    assert_status(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    const cl_program all[] = {header, user, helper, library, whole, incomplete};
    for (size_t i = 0; i < COUNT_OF(all); i++) assert_ok(clReleaseProgram(all[i]));
}

static void variables_last_until_the_next_build(void **state) {
    (void)state;
    const char *source = SOURCE(global int counts[3] = {0, 10}; global int *global place = &counts[1];
                                kernel void k(global int *x) { *x = ++*place; });
    cl_program program = build_program(source, "-cl-std=CL2.0");
    assert_true(INFO(size_t, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) >=
                20);
    assert_int_equal(result_of(program), 11);
    assert_int_equal(result_of(program), 12);
    assert_ok(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
    assert_int_equal(result_of(program), 11);
    assert_ok(clReleaseProgram(program));
}

static void each_device_has_its_own_build(void **state) {
    (void)state;
    const char *source = "kernel void k(global int *x, TYPE y) { *x = VALUE; }";
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id devices[2];
    if (INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2) skip();
    for (int i = 0; i < 2; i++) assert_ok(clCreateSubDevices(cl.device, one_unit, 1, &devices[i], NULL));
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 1, &devices[0], "-DTYPE=int -DVALUE=10", NULL, NULL));
    assert_int_equal(INFO(cl_int, clGetProgramBuildInfo, program, devices[1], CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    assert_ok(clBuildProgram(program, 1, &devices[1], "-DTYPE=float -DVALUE=11", NULL, NULL));
    assert_refused(CL_INVALID_KERNEL_DEFINITION, clCreateKernel, program, "k");
    assert_ok(clBuildProgram(program, 1, &devices[1], "-DTYPE=int -DVALUE=11", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    assert_status(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, 0, NULL, NULL), CL_INVALID_DEVICE);
    for (int i = 0; i < 2; i++) {
        int result = 0;
        cl_command_queue queue = clCreateCommandQueue(context, devices[i], 0, NULL);
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, &result));
        SET_ARG(kernel, 1, i);
        assert_ok(clEnqueueTask(queue, kernel, 0, NULL, NULL));
        assert_ok(clFinish(queue));
        assert_int_equal(result, 10 + i);
        assert_ok(clReleaseCommandQueue(queue));
        assert_ok(clReleaseDevice(devices[i]));
    }
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseProgram(program));
    assert_ok(clReleaseContext(context));
}

#define OP(words, opcode) ((words) << 16 | (opcode))

static void specialisation_constants_reach_the_code(void **state) {
    (void)state;
    // clang-format off
    static const uint32_t module[] = {
        0x07230203, 0x10000, 0, 9, 0,
        OP(2, 17), 4, OP(2, 17), 6,                // OpCapability Addresses, Kernel
        OP(3, 14), 2, 2,                           // OpMemoryModel Physical64 OpenCL
        OP(4, 15), 6, 6, 'k',                      // OpEntryPoint Kernel %6 "k"
        OP(4, 71), 5, 1, 77,                       // OpDecorate %5 SpecId 77
        OP(2, 19), 1, OP(4, 21), 2, 32, 0,         // %1 = void, %2 = int
        OP(4, 32), 3, 5, 2, OP(4, 33), 4, 1, 3,    // %3 = global int *, %4 = void(%3)
        OP(4, 50), 2, 5, 100,                      // %5 = OpSpecConstant 100
        OP(5, 54), 1, 6, 0, 4, OP(3, 55), 3, 7,    // %6 = OpFunction(%7)
        OP(2, 248), 8, OP(3, 62), 7, 5, OP(1, 253), OP(1, 56),
    };
    // clang-format on
    size_t size;
    cl_program program = clCreateProgramWithIL(cl.context, module, sizeof module, NULL);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_IL, 0, NULL, &size));
    assert_int_equal(size, sizeof module);
    assert_status(clSetProgramSpecializationConstant(program, 78, sizeof(int), &(int){1}), CL_INVALID_SPEC_ID);
    assert_status(clSetProgramSpecializationConstant(program, 77, 1, &(int){1}), CL_INVALID_VALUE);
    for (int value = 100; value < 103; value++) {
        if (value > 100) assert_ok(clSetProgramSpecializationConstant(program, 77, sizeof value, &value));
        assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        assert_int_equal(result_of(program), value);
    }
    assert_ok(clReleaseProgram(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_are_joined),
        cmocka_unit_test(creation_checks_its_arguments),
        cmocka_unit_test(queries_follow_the_build),
        cmocka_unit_test(a_failed_build_has_a_log_and_can_be_repeated),
        cmocka_unit_test(binaries_of_every_type_load),
        cmocka_unit_test(a_binary_of_format_1_runs),
        cmocka_unit_test(objects_and_libraries_link),
        cmocka_unit_test(variables_last_until_the_next_build),
        cmocka_unit_test(each_device_has_its_own_build),
        cmocka_unit_test(specialisation_constants_reach_the_code),
    };
    return RUN_TESTS(tests);
}
