// What compile_kernel is given, and SPIR's way into portable IR.
#include "compiler/frontend/extract.h"
#include "compiler/frontend/program.h"
#include "frontend/client.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <string.h>

static const char *extracted(Reply program, const char *kernel) {
    Job job = {.context = LLVMContextCreate()};
    LLVMModuleRef module = extract_kernel(&job, binary_of(program).bitcode, kernel);
    if (!module || !verify_module(&job, module)) fail_msg("%s", job.log.data);
    char *text = LLVMPrintModuleToString(module);
    const char *copy = arena_printf(&test_arena, "%s", text);
    LLVMDisposeMessage(text);
    LLVMContextDispose(job.context);
    arena_free(&job.arena);
    return copy;
}

static void a_kernel_comes_with_only_what_it_reaches(void **state) {
    (void)state;
    const char *source = SOURCE(
        constant int mine[] = {1}, other[] = {2}; int helper(int i) { return mine[i]; } kernel void a(global int *p) {
            *p = other[*p];
        } kernel void b(global int *p) { *p = helper(*p); });
    const char *ir = extracted(build_source(source, ""), "b");
    assert_contains(ir, "define internal spir_func i32 @helper");
    assert_contains(ir, "@constant.mine = internal");
    assert_null(strstr(ir, ".other"));
    assert_null(strstr(ir, "@a("));
    assert_contains(extracted(build_source(source, "-g"), "b"), "DISubprogram(name: \"helper\"");
}

static void printf_packs_its_arguments(void **state) {
    (void)state;
    const char *ir = extracted(build_source(SOURCE(kernel void k(int i, float3 f) {
                                                printf("%d", i);
                                                printf("%x", i + 1);
                                                printf("%v3hlf %s", f, "s");
                                            }),
                                            "-g"),
                               "k");
    assert_contains(ir, "alloca [6 x i64]");
    assert_contains(ir, "alloca [3 x i64]");
    assert_null(strstr(strstr(ir, "alloca [3 x i64]") + 1, "alloca [3 x i64]"));
    assert_contains(ir, arena_printf(&test_arena, "store i64 %lu,", 4 | 3UL << 32));
    assert_contains(ir, "call i32 @__weft_host_printf(");
    assert_null(strstr(ir, "@printf"));
}

static void objects_are_plain_pointers(void **state) {
    (void)state;
    const char *ir = extracted(
        build_source(SOURCE(
                         constant sampler_t s = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
                         void use(image2d_t i, sampler_t s) { event_t e; } kernel void k(image2d_t i) { use(i, s); }),
                     ""),
        "k");
    assert_contains(ir, "ptr addrspace(2) inttoptr (i64 36 to ptr addrspace(2))");
    assert_null(strstr(ir, "target(\""));
}

static void variables_are_left_to_the_data_object(void **state) {
    (void)state;
    const char *source = "global int g = 5; constant int c[] = {1, 2}; kernel void k() { g = c[g]; }";
    const char *ir = extracted(build_source(source, "-cl-std=CL2.0"), "k");
    assert_contains(ir, "@__weft_data_1 = available_externally addrspace(2) constant [2 x i32] [i32 1, i32 2]");
    assert_contains(ir, "@__weft_data_0 = external addrspace(1) global i32");
}

static void blocks_are_enqueued_by_name(void **state) {
    (void)state;
    Reply program = build_source(SOURCE(kernel void k(queue_t q, global int *a) {
                                     ndrange_t range;
                                     clk_event_t event;
                                     void (^block)(void) = ^{
                                       a[0] = 1;
                                     };
                                     block();
                                     enqueue_kernel(q, 0, range, block);
                                     enqueue_kernel(q, 0, range, 0, NULL, &event,
                                                    ^(local void *l){
                                                    },
                                                    4u);
                                     a[1] = get_kernel_work_group_size(block) +
                                            get_kernel_sub_group_count_for_ndrange(range, block);
                                 }),
                                 "-cl-std=CL2.0");
    const char *ir = extracted(program, "k");
    assert_contains(ir, "call i32 @__weft_host_enqueue_kernel(");
    assert_contains(ir, "c\"__weft_block_1\\00\"");
    assert_null(strstr(ir, "(ptr @__k_block_invoke"));
    assert_null(strstr(ir, "_impl"));
    assert_contains(extracted(program, "__weft_block_0"), "spir_kernel void @__weft_block_0(");
}

static Request spir_request(const char *triple) {
    const char *text = arena_printf(
        &test_arena,
        "target triple = \"%s\"\n"
        "declare spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_f(ptr addrspace(1), i32, <2 x "
        "float>)\n"
        "define spir_kernel void @k(ptr addrspace(1) %%i, i32 %%s) {\n"
        "  call spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_f(ptr addrspace(1) %%i, i32 %%s,\n"
        "                                                                             <2 x float> zeroinitializer)\n"
        "  %%shifted = shl i32 1, %%s\n"
        "  ret void\n"
        "}\n"
        "!opencl.kernels = !{!0}\n"
        "!0 = !{ptr @k, !1, !2, !3}\n"
        "!3 = !{!\"intel_reqd_sub_group_size\", i32 8}\n"
        "!1 = !{!\"kernel_arg_base_type\", !\"image2d_t\", !\"sampler_t\"}\n"
        "!2 = !{!\"reqd_work_group_size\", i32 2, i32 3, i32 4}\n",
        triple);
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef input = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "spir");
    LLVMModuleRef module;
    char *message = NULL;
    if (LLVMParseIRInContext2(context, input, &module, &message)) fail_msg("%s", message);
    LLVMMemoryBufferRef output = LLVMWriteBitcodeToMemoryBuffer(module);
    size_t size = LLVMGetBufferSize(output);
    Span bitcode = {arena_copy(&test_arena, LLVMGetBufferStart(output), size), size};
    LLVMDisposeMemoryBuffer(output);
    LLVMDisposeMemoryBuffer(input);
    LLVMContextDispose(context);
    return (Request){.language = LANGUAGE_SPIR, .input = bitcode, .options = "-x spir -spir-std=1.2"};
}

static void spir_kernels_are_like_any_other(void **state) {
    (void)state;
    Reply program = ask(spir_request("spir64-unknown-unknown"));
    ProgramBinary binary = binary_of(program);
    assert_contains(ir_of(program), "and i32 %s, 31");
    assert_int_equal(binary.kernel_count, 1);
    assert_int_equal(binary.kernels[0].args[0].kind, ARG_IMAGE);
    assert_int_equal(binary.kernels[0].args[1].kind, ARG_SAMPLER);
    assert_string_equal(binary.kernels[0].attributes, "reqd_work_group_size(2,3,4) intel_reqd_sub_group_size(8)");
    assert_contains(extracted(program, "k"), "ocl_samplerDv2_f(ptr addrspace(1), ptr addrspace(2), <2 x float>)");
}

static void other_bitcode_is_refused(void **state) {
    (void)state;
    assert_refused(ask(spir_request("spir-unknown-unknown")), REPLY_FAILED, "needs 'spir64'");
    Request cut = spir_request("spir64");
    cut.input.size = 200;
    assert_refused(ask(cut), REPLY_FAILED, "error: ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_comes_with_only_what_it_reaches),
        cmocka_unit_test(printf_packs_its_arguments),
        cmocka_unit_test(objects_are_plain_pointers),
        cmocka_unit_test(variables_are_left_to_the_data_object),
        cmocka_unit_test(blocks_are_enqueued_by_name),
        cmocka_unit_test(spir_kernels_are_like_any_other),
        cmocka_unit_test(other_bitcode_is_refused),
    };
    return RUN_COMPILER_TESTS(tests);
}
