// What an application sees of SPIR-V programs: arguments, specialisation, linking, images, pipes and enqueue.
#include "assemble.h"

#include <string.h>

static cl_kernel build(Parts parts) { return kernel_of(create_program(assemble(parts)), NULL); }

static void specialisation_constants_take_given_values(void **state) {
    (void)state;
    const Parts parts = {
        .annotations = "OpExecutionModeId %k LocalSizeId %size %int_1 %int_1 OpDecorate %size SpecId 0"
                       " OpDecorate %factor SpecId 70000 OpDecorate %on SpecId 2",
        .declarations =
            "%size = OpSpecConstant %int 1 %factor = OpSpecConstant %short 3 %on = OpSpecConstantFalse %bool"
            " %wide = OpSpecConstantOp %int UConvert %factor %product = OpSpecConstantOp %int IMul %wide %size"
            " %chosen = OpSpecConstantOp %int Select %on %product %wide",
        .body = "%r = OpCopyObject %int %chosen"};
    assert_int_equal(result_of(build(parts), 1), 3);

    cl_program program = create_program(assemble(parts));
    assert_status(clSetProgramSpecializationConstant(program, 1, 4, &(cl_uint){8}), CL_INVALID_SPEC_ID);
    assert_status(clSetProgramSpecializationConstant(program, 70000, 4, &(cl_uint){8}), CL_INVALID_VALUE);
    assert_ok(clSetProgramSpecializationConstant(program, 0, 4, &(cl_uint){8}));
    assert_ok(clSetProgramSpecializationConstant(program, 70000, 2, &(cl_ushort){500}));
    assert_ok(clSetProgramSpecializationConstant(program, 2, 1, &(cl_uchar){2}));
    cl_kernel kernel = kernel_of(program, NULL);
    size_t size[3];
    assert_ok(clGetKernelWorkGroupInfo(kernel, cl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof size, size, NULL));
    assert_int_equal(size[0], 8);
    assert_int_equal(result_of(kernel, 8), 4000);
}

static void either_byte_order_works(void **state) {
    (void)state;
    Bytes module = assemble((Parts){.body = "%r = OpExtInst %int %std u_max %int_3 %int_9"});
    uint32_t *words = (uint32_t *)module.data;
    for (size_t i = 0; i < module.size / sizeof *words; i++) words[i] = __builtin_bswap32(words[i]);
    assert_int_equal(result_of(kernel_of(create_program(module), NULL), 1), 9);
}

static void assert_argument_text(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query, const char *expected) {
    char text[64];
    assert_ok(clGetKernelArgInfo(kernel, index, query, sizeof text, text, NULL));
    assert_string_equal(text, expected);
}

static void structs_are_passed_by_value(void **state) {
    (void)state;
    const Parts parts = {
        .annotations = "OpExecutionMode %k VecTypeHint 0x40005 %file = OpString \"a.cl\""
                       " %note = OpString \"kernel_arg_type.k.uint*,Pair<int, int>,Other,\" OpName %first \"first\""
                       " OpDecorate %first FuncParamAttr ByVal OpDecorate %out FuncParamAttr NoAlias",
        .declarations = "%pointer = OpTypePointer Function %pair",
        .parameter_types = "%pointer %pair",
        .parameters = "%first = OpFunctionParameter %pointer %second = OpFunctionParameter %pair",
        .body = "OpLine %file 3 1 %p = OpAccessChain %private %first %int_1 %a = OpLoad %int %p OpNoLine"
                " %b = OpCompositeExtract %int %second 0 %r = OpISub %int %a %b OpStore %p %r"};
    cl_kernel kernel = kernel_of(create_program(assemble(parts)), "-g -cl-kernel-arg-info");
    assert_argument_text(kernel, 1, CL_KERNEL_ARG_NAME, "first");
    assert_argument_text(kernel, 1, CL_KERNEL_ARG_TYPE_NAME, "Pair<int, int>");
    assert_int_equal(INFO(cl_bitfield, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
                     CL_KERNEL_ARG_TYPE_RESTRICT);
    const cl_int2 first = {{1, 50}}, second = {{8, 2}};
    SET_ARG(kernel, 1, first);
    SET_ARG(kernel, 2, second);
    assert_int_equal(result_of(kernel, 3), 42); // each work-item has its own copy
}

static void links_with_source(void **state) {
    (void)state;
    const char *source = "int twice(int); constant int base = 20; int plus_base(int x) { return twice(x) + base; }";
    const Parts parts = {
        .annotations =
            "OpDecorate %plus LinkageAttributes \"plus_base\" Import"
            " OpDecorate %base LinkageAttributes \"base\" Import OpDecorate %k LinkageAttributes \"k\" Export"
            " OpDecorate %twice LinkageAttributes \"twice\" LinkOnceODR",
        .declarations = "%unary = OpTypeFunction %int %int %constant = OpTypePointer UniformConstant %int"
                        " %base = OpVariable %constant UniformConstant",
        .body = "%b = OpLoad %int %base %r = OpFunctionCall %int %plus %b",
        .functions = "%plus = OpFunction %int None %unary %a = OpFunctionParameter %int OpFunctionEnd"
                     " %twice = OpFunction %int None %unary %x = OpFunctionParameter %int %start = OpLabel"
                     " %y = OpIAdd %int %x %x OpReturnValue %y OpFunctionEnd"};
    cl_int status;
    cl_program inputs[] = {create_program(assemble(parts)),
                           clCreateProgramWithSource(cl.context, 1, &source, NULL, NULL)};
    for (int i = 0; i < 2; i++) assert_ok(clCompileProgram(inputs[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program program = clLinkProgram(cl.context, 0, NULL, NULL, 2, inputs, NULL, NULL, &status);
    assert_ok(status);
    assert_int_equal(result_of(clCreateKernel(program, "k", NULL), 1), 60);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseProgram(inputs[i]));
    assert_ok(clReleaseProgram(program));
}

static cl_uint with_image(cl_channel_type type, const char *body) {
    cl_uchar pixels[2][3] = {{1, 2, 3}, {4, 5, 200}};
    cl_int status;
    cl_mem image = clCreateImage(
        cl.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, type},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 2}, pixels, &status);
    assert_ok(status);
    cl_kernel kernel = build(
        (Parts){.capabilities = "OpCapability ImageBasic OpCapability ImageReadWrite OpCapability LiteralSampler",
                .declarations =
                    "%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadWrite %sampler = OpTypeSampler"
                    " %both = OpTypeSampledImage %image %edge = OpConstantSampler %sampler ClampToEdge 0 Nearest"
                    " %last = OpConstantComposite %int2 %int_2 %int_1 %far = OpConstantComposite %int2 %int_9 %int_9"
                    " %bright = OpConstantComposite %int4 %int_250 %int_0 %int_0 %int_0",
                .parameter_types = "%image",
                .parameters = "%in = OpFunctionParameter %image",
                .body = body});
    SET_ARG(kernel, 1, image);
    cl_uint result = result_of(kernel, 1);
    assert_ok(clReleaseMemObject(image));
    return result;
}

static void integer_texels_have_the_sign_of_their_image(void **state) {
    (void)state;
    const char *read = "%s = OpSampledImage %both %in %edge %t = OpImageSampleExplicitLod %int4 %s %far Lod %float_0"
                       " %r = OpCompositeExtract %int %t 0";
    const char *write =
        "OpImageWrite %in %last %bright %t = OpImageRead %int4 %in %last %r = OpCompositeExtract %int %t 0";
    assert_int_equal(with_image(CL_UNSIGNED_INT8, read), 200);
    assert_int_equal(with_image(CL_SIGNED_INT8, read), (cl_uint)-56);
    assert_int_equal(with_image(CL_UNSIGNED_INT8, write), 250);
    assert_int_equal(with_image(CL_SIGNED_INT8, write), 127);
}

static void images_answer_queries(void **state) {
    (void)state;
    assert_int_equal(
        with_image(CL_UNORM_INT8, "%s = OpImageQuerySizeLod %int2 %in %int_0 %r = OpCompositeExtract %int %s 1"), 2);
    assert_int_equal(with_image(CL_UNORM_INT8, "%r = OpImageQueryFormat %int %in"), CL_UNORM_INT8 - CL_SNORM_INT8);
}

static void pipes_carry_packets(void **state) {
    (void)state;
    cl_kernel kernel = build((Parts){
        .capabilities = "OpCapability Pipes",
        .declarations = "%writer = OpTypePipe WriteOnly %reader = OpTypePipe ReadOnly %id = OpTypeReserveId",
        .parameter_types = "%writer %reader",
        .parameters = "%to = OpFunctionParameter %writer %from = OpFunctionParameter %reader",
        .body =
            "%v = OpVariable %private Function %int_40 %g = OpPtrCastToGeneric %generic %v"
            " %place = OpReserveWritePipePackets %id %to %int_1 %int_4 %int_4 %valid = OpIsValidReserveId %bool %place"
            " %a = OpReservedWritePipe %int %to %place %int_0 %g %int_4 %int_4 OpCommitWritePipe %to %place %int_4 "
            "%int_4"
            " OpStore %v %int_0 %b = OpWritePipe %int %to %g %int_4 %int_4"
            " %count = OpGetNumPipePackets %int %from %int_4 %int_4 %c = OpReadPipe %int %from %g %int_4 %int_4"
            " %first = OpLoad %int %v %r = OpIAdd %int %first %count"});
    cl_mem pipe = clCreatePipe(cl.context, 0, sizeof(cl_int), 4, NULL, NULL);
    SET_ARG(kernel, 1, pipe);
    SET_ARG(kernel, 2, pipe);
    assert_int_equal(result_of(kernel, 1), 42);
    assert_ok(clReleaseMemObject(pipe));
}

static void enqueued_functions_get_their_parameter(void **state) {
    (void)state;
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        0};
    cl_int status;
    cl_command_queue queue = clCreateCommandQueueWithProperties(cl.context, cl.device, properties, &status);
    assert_ok(status);
    cl_kernel kernel = build((Parts){
        .capabilities = "OpCapability DeviceEnqueue",
        .declarations =
            "%queue = OpTypeQueue %event = OpTypeDeviceEvent %events = OpTypePointer Generic %event"
            " %none = OpConstantNull %events %sizes = OpTypeArray %long %int_3 %two = OpTypeArray %long %int_2"
            " %range = OpTypeStruct %int %sizes %sizes %sizes %holder = OpTypePointer Function %global"
            " %parameter = OpTypePointer Generic %global %block = OpTypeFunction %void %parameter %local"
            " %size = OpConstantComposite %two %long_5 %long_3 %zeros = OpConstantNull %two",
        .body = "%v = OpVariable %holder Function OpStore %v %out %g = OpPtrCastToGeneric %parameter %v"
                " %q = OpGetDefaultQueue %queue %n = OpBuildNDRange %range %size %zeros %zeros"
                " %e = OpCreateUserEvent %event OpSetUserEventStatus %e %int_0 OpReleaseEvent %e"
                " %most = OpGetKernelWorkGroupSize %int %child %g %int_8 %int_8"
                " %status = OpEnqueueKernel %int %q %int_1 %n %int_0 %none %none %child %g %int_8 %int_8 %int_64",
        .functions = "%child = OpFunction %void None %block %p = OpFunctionParameter %parameter"
                     " %scratch = OpFunctionParameter %local %start = OpLabel %counter = OpLoad %global %p"
                     " %old = OpAtomicIIncrement %int %counter %int_1 %int_0 OpReturn OpFunctionEnd"});
    assert_int_equal(result_of(kernel, 1), 15);
    assert_ok(clReleaseCommandQueue(queue));
}

static void a_lacking_capability_fails_the_build(void **state) {
    (void)state;
    cl_program program = create_program(assemble((Parts){.capabilities = "OpCapability ImageMipmap"}));
    assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    char log[256];
    assert_ok(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_non_null(strstr(log, "word 19 (OpCapability): the capability ImageMipmap is not supported"));
    assert_ok(clReleaseProgram(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specialisation_constants_take_given_values),
        cmocka_unit_test(either_byte_order_works),
        cmocka_unit_test(structs_are_passed_by_value),
        cmocka_unit_test(links_with_source),
        cmocka_unit_test(integer_texels_have_the_sign_of_their_image),
        cmocka_unit_test(images_answer_queries),
        cmocka_unit_test(pipes_carry_packets),
        cmocka_unit_test(enqueued_functions_get_their_parameter),
        cmocka_unit_test(a_lacking_capability_fails_the_build),
    };
    return RUN_TESTS(tests);
}
