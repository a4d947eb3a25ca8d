// Linking, the errors of whole programs, and the description of kernels.
#include "abi/host.h"
#include "frontend/client.h"

#include <string.h>

static Span compile(const char *source) {
    return output_of(ask((Request){.kind = REQUEST_COMPILE, .input = text_span(source)}));
}

static Reply link_two(Span first, Span second, const char *options) {
    Attachment inputs[] = {{.data = first}, {.data = second}};
    return ask((Request){.kind = REQUEST_LINK, .options = options, .attachments = inputs, .attachment_count = 2});
}

static KernelInfo first_kernel(const char *source, const char *options) {
    return binary_of(build_source(source, options)).kernels[0];
}

static void objects_and_libraries_link(void **state) {
    (void)state;
    Span user = compile("int f(int); extern constant int c; kernel void k(global int *a) { *a = f(c); }");
    Reply library = link_two(compile("static int s(int x) { return x; } int f(int x) { return s(x); }"),
                             compile("static int s() { return 1; } constant int c = 2; kernel void j() { s(); }"),
                             "-create-library -enable-link-options");
    assert_int_equal(binary_of(library).type, BINARY_LIBRARY);
    Reply program = link_two(user, library.output, "-cl-fast-relaxed-math");
    assert_int_equal(binary_of(program).type, BINARY_EXECUTABLE);
    assert_int_equal(binary_of(program).kernel_count, 2);

    assert_refused(link_two(user, compile(""), ""), REPLY_FAILED, "undefined function 'f', used by 'k'");
    assert_refused(link_two(user, compile(""), ""), REPLY_FAILED, "undefined variable 'c'");
    assert_refused(link_two(user, user, ""), REPLY_FAILED, "multiply defined");
    assert_refused(link_two(user, program.output, ""), REPLY_FAILED, "it is an executable");
    assert_refused(link_two(user, text_span("junk"), ""), REPLY_FAILED, "not a Weft program binary");
    assert_refused(link_two(user, library.output, "-enable-link-options"), REPLY_BAD_OPTIONS, "-create-library");
}

static void inline_functions_may_be_in_every_object(void **state) {
    (void)state;
    Span first = compile("inline int f() { return 1; } kernel void a(global int *p) { *p = f(); }");
    Span second = compile("inline int f() { return 1; } kernel void b(global int *p) { *p = f(); }");
    assert_int_equal(binary_of(link_two(first, second, "")).kernel_count, 2);
}

static void what_cannot_run_is_named(void **state) {
    (void)state;
    assert_refused(build_source("int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); }"
                                "kernel void k(global int *a) { *a = f(1); }",
                                ""),
                   REPLY_FAILED, "the call of 'f' in 'g' is recursive");
    assert_refused(build_source("kernel void k() { k(); }", ""), REPLY_FAILED, "'k' in 'k' is recursive");
    assert_refused(build_source("__attribute__((overloadable)) int f(int); kernel void k() { f(1); }", ""),
                   REPLY_FAILED, "undefined function 'f'");
    assert_refused(build_source("kernel void k() { __asm__(\"nop\"); }", ""), REPLY_FAILED, "inline assembly");
    assert_refused(build_source("kernel __attribute__((intel_reqd_sub_group_size(3))) void k() {}", ""), REPLY_FAILED,
                   "sub-groups of 3");
    assert_refused(build_source("typedef struct { char c[1L << 32]; } S; kernel void k(S s) {}", ""), REPLY_FAILED,
                   "arguments of kernel 'k'");
    assert_refused(build_source("global char big[1L << 31];", "-cl-std=CL2.0"), REPLY_FAILED, "'big' is larger");
    output_of(build_source("int g(int); int unused(int x) { return g(unused(x)); } kernel void k() {}", ""));
}

static void arguments_are_laid_out_and_described(void **state) {
    (void)state;
    KernelInfo kernel = first_kernel(
        SOURCE(typedef struct __attribute__((aligned(32))) { char c; } S; typedef sampler_t Mode; kernel void k(
                   char c, float3 f, S s, const global int *restrict g, constant float *k, volatile local uint *l,
                   write_only image2d_t i, Mode m, read_only pipe int p, queue_t q){}),
        "-cl-std=CL3.0");
    enum {
        NONE = CL_KERNEL_ARG_ACCESS_NONE,
        CONST = CL_KERNEL_ARG_TYPE_CONST,
        IMAGE_END = 88 + sizeof(ImageDescriptor)
    };
    const ArgInfo expected[] = {
        {ARG_INTEGER, 0, 1, NONE, 0, "c", "char"},
        {ARG_FLOAT, 16, 16, NONE, 0, "f", "float3"},
        {ARG_STRUCT, 32, 32, NONE, 0, "s", "S"},
        {ARG_GLOBAL, 64, 8, NONE, CONST | CL_KERNEL_ARG_TYPE_RESTRICT, "g", "int*"},
        {ARG_CONSTANT, 72, 8, NONE, CONST, "k", "float*"},
        {ARG_LOCAL, 80, 8, NONE, CL_KERNEL_ARG_TYPE_VOLATILE, "l", "uint*"},
        {ARG_IMAGE, 88, sizeof(ImageDescriptor), CL_KERNEL_ARG_ACCESS_WRITE_ONLY, 0, "i", "image2d_t"},
        {ARG_SAMPLER, IMAGE_END, 4, NONE, 0, "m", "Mode"},
        {ARG_PIPE, IMAGE_END + 8, 8, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_TYPE_PIPE, "p", "int"},
        {ARG_QUEUE, IMAGE_END + 16, 8, NONE, 0, "q", "queue_t"},
    };
    assert_int_equal(kernel.arg_count, COUNT_OF(expected));
    assert_int_equal(kernel.block_size, IMAGE_END + 24);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(kernel.args[i].name, expected[i].name);
        assert_string_equal(kernel.args[i].type_name, expected[i].type_name);
        assert_memory_equal(&kernel.args[i], &expected[i], offsetof(ArgInfo, type_qualifier) + sizeof(uint32_t));
    }
}

static void a_struct_may_be_named_like_an_image(void **state) {
    (void)state;
    KernelInfo kernel =
        first_kernel("typedef struct { int w; } image_t; kernel void k(image_t a, global image_t *b) {}", "");
    assert_int_equal(kernel.args[0].kind, ARG_STRUCT);
    assert_int_equal(kernel.args[1].kind, ARG_GLOBAL);
}

static void attributes_and_resources_are_described(void **state) {
    (void)state;
    KernelInfo kernel = first_kernel(SOURCE(
                                         int f(int i) {
                                             int p[100];
                                             printf("%d", i);
                                             return p[i];
                                         } kernel __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(uint4),
                                                                 intel_reqd_sub_group_size(8))) void k() {
                                             local int l[64];
                                             l[0] = f(1);
                                         }),
                                     "");
    assert_string_equal(kernel.attributes,
                        "reqd_work_group_size(8,4,1) intel_reqd_sub_group_size(8) vec_type_hint(uint4)");
    assert_memory_equal(kernel.required_group_size, ((uint32_t[]){8, 4, 1}), sizeof kernel.required_group_size);
    assert_int_equal(kernel.sub_group_size, 8);
    assert_int_equal(kernel.local_bytes, 256);
    assert_in_range(kernel.private_bytes, 400, 500);
    assert_true(kernel.calls_host);
    assert_false(first_kernel("kernel void k() {}", "").calls_host);
}

static void groups_are_uniform_before_version_2(void **state) {
    (void)state;
    assert_true(first_kernel("kernel void k() {}", "").needs_uniform_groups);
    assert_false(first_kernel("kernel void k() {}", "-cl-std=CL2.0").needs_uniform_groups);
    assert_false(first_kernel("kernel void k() {}", "-cl-std=CL3.0").needs_uniform_groups);
    assert_true(first_kernel("kernel void k() {}", "-cl-std=CL3.0 -cl-uniform-work-group-size").needs_uniform_groups);
}

static void blocks_are_hidden_kernels(void **state) {
    (void)state;
    ProgramBinary binary = binary_of(build_source(SOURCE(kernel void k(queue_t q, global int *a) {
                                                      ndrange_t range;
                                                      enqueue_kernel(
                                                          q, 0, range,
                                                          ^(local void *l) {
                                                            k(q, a);
                                                          },
                                                          4u);
                                                  }),
                                                  "-cl-std=CL2.0"));
    assert_int_equal(binary.kernel_count, 2);
    assert_int_equal(binary.block_count, 1);
    assert_true(binary.kernels[0].calls_host);
    assert_contains(binary.kernels[1].name, BLOCK_KERNEL_PREFIX);
    assert_int_equal(binary.kernels[1].args[0].kind, ARG_GLOBAL);
    assert_int_equal(binary.kernels[1].args[1].kind, ARG_LOCAL);
}

static void variables_have_a_data_object(void **state) {
    (void)state;
    assert_int_equal(binary_of(build_source("constant int c = 1;", "")).flags, 0);
    Reply reply = build_source("constant int c = 1; global long a[4]; constant int *global p = &c;"
                               "kernel void k() { static global int s = 7; a[0] = *p + s++; }",
                               "-cl-std=CL2.0 -g");
    assert_true(binary_of(reply).flags & BINARY_HAS_DATA);
    assert_int_equal(binary_of(reply).global_bytes, 32 + 8 + 4);
    Span object = output_of(ask((Request){.kind = REQUEST_DATA, .input = reply.output}));
    assert_memory_equal(object.data, "\177ELF", 4);
    assert_non_null(memmem(object.data, object.size, "__weft_data_2", strlen("__weft_data_2")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_and_libraries_link),
        cmocka_unit_test(inline_functions_may_be_in_every_object),
        cmocka_unit_test(what_cannot_run_is_named),
        cmocka_unit_test(arguments_are_laid_out_and_described),
        cmocka_unit_test(a_struct_may_be_named_like_an_image),
        cmocka_unit_test(attributes_and_resources_are_described),
        cmocka_unit_test(groups_are_uniform_before_version_2),
        cmocka_unit_test(blocks_are_hidden_kernels),
        cmocka_unit_test(variables_have_a_data_object),
    };
    return RUN_COMPILER_TESTS(tests);
}
