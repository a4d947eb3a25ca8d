// Source and options that are outside the specification, but that other runtimes take.
#include "support/support.h"

#include <stdio.h>
#include <string.h>

static const char *const standards[] = {"-cl-std=CL1.1", "", "-cl-std=CL2.0", "-cl-std=CL3.1", "-cl-std=CLC++2021"};

// The kernel starts with `*x` at 5, in several work-items.
static void assert_gives(int expected, const char *before, const char *body, const char *options) {
    enum { ITEMS = 20 };
    char source[1024];
    int values[ITEMS];
    for (int i = 0; i < ITEMS; i++) values[i] = 5;
    snprintf(source, sizeof source, "%s\nkernel void k(global int *x) { x += get_global_id(0); %s; }", before, body);
    cl_kernel kernel = build_kernel(source, options);
    cl_mem buffer = new_buffer(sizeof values, values);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, ITEMS, 0);
    read_buffer(buffer, sizeof values, values);
    for (int i = 0; i < ITEMS; i++) assert_int_equal(values[i], expected);
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseKernel(kernel));
}

static void assert_refused(const char *source, const char *options, const char *reason) {
    char log[2048];
    cl_program program = clCreateProgramWithSource(cl.context, 1, &source, NULL, NULL);
    assert_status(clBuildProgram(program, 0, NULL, options, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_ok(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    if (!strstr(log, reason)) fail_msg("the log is: %s", log);
    assert_ok(clReleaseProgram(program));
}

static void half_needs_no_pragma(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(standards); i++)
        assert_gives(15, "half twice(half h) { return h + h; }",
                     "half4 v = (half4)((half)*x) * 1.5h; *x = twice(fmin(v.z, HALF_MAX))", standards[i]);
    assert_gives(5, "", "half h = *x; *x = intel_sub_group_shuffle(h, 0)", "-Werror");
}

static void the_built_in_headers_may_be_included(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(standards); i++)
        assert_gives(29, "#include <opencl-c.h>\n#include \"opencl-c.h\"\n#include <opencl-c-base.h>", "*x = clz(*x)",
                     standards[i]);
    assert_refused("#include <opencl-d.h>", "", "file not found");
}

static void empty_assembly_passes_its_operands_through(void **state) {
    (void)state;
    assert_gives(6, "__asm__(\"\");", "__asm__(\"\"); __asm__ volatile(\" \\n\" ::: \"memory\"); ++*x", "-Werror");
    assert_gives(6, "", "asm volatile(\"\" : : \"r\"(*x), \"m\"(*x)); ++*x", "-Werror");
    assert_gives(7, "", "int asm = 2; *x += asm", "");
    assert_gives(53, "",
                 "int a = *x; float2 b = 1.5f; char c = 3;"
                 "__asm__(\"\" : \"+r\"(a), \"+m\"(*x), \"+r\"(b), \"+g\"(c)); *x = a * *x * 2 + b.y * c - 1.5f",
                 "");
    assert_gives(57, "", "int a, b; __asm__(\"\" : \"=g\"(a), \"=&r\"(b) : \"1\"(7), \"0\"(*x)); *x = 10 * a + b", "");
    assert_gives(5, "", "global int *p; __asm__(\"\" : \"=r\"(p) : \"0\"((ulong)x)); *x = *p", "-g -cl-opt-disable");
}

static void instructions_are_refused_where_a_kernel_reaches_them(void **state) {
    (void)state;
    assert_refused("void f() { asm(\"mov.u32 %%r, 1;\" :); } kernel void k() { f(); }", "", "'f' has inline assembly");
    assert_refused("kernel void k() { __asm__ goto(\"\" :::: out); out:; }", "", "'k' has inline assembly");
    assert_refused("__asm__(\"nop\"); kernel void k() {}", "", "assembly outside a function");
    assert_gives(5, "void unused() { __asm__(\"nop\"); }", "", "");
}

static void the_cpp_option_takes_both_languages(void **state) {
    (void)state;
    const char *template = "template <class T> T twice(T t) { return t + t; }";
    assert_gives(10, template, "*x = twice(*x)", "-x clc++");
    assert_gives(10, template, "*x = twice(*x)", "-x clc++ -cl-std=CL3.1");
    assert_gives(8, "", "int new = 3; *x += new", "-x clc++ -Werror");
    assert_refused("template <class T> T f(T t) { return missing; }", "-x clc++", "undeclared identifier 'missing'");
}

static void a_triple_changes_nothing(void **state) {
    (void)state;
    assert_gives(8, "", "*x = sizeof(size_t)", "-triple spir64 -x c");
    assert_gives(8, "", "*x = sizeof(size_t)", "-triple spir-unknown-unknown");
}

static void the_newest_version_is_named_and_builds(void **state) {
    (void)state;
    char name[32], option[32];
    assert_ok(clGetDeviceInfo(cl.device, CL_DEVICE_OPENCL_C_VERSION, sizeof name, name, NULL));
    snprintf(option, sizeof option, "-cl-std=CL%.3s", name + strlen("OpenCL C "));
    assert_gives(310, "", "*x = __OPENCL_C_VERSION__", option);
    assert_int_equal(INFO(cl_version, clGetDeviceInfo, cl.device, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR),
                     CL_MAKE_VERSION(3, 1, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_needs_no_pragma),
        cmocka_unit_test(the_built_in_headers_may_be_included),
        cmocka_unit_test(empty_assembly_passes_its_operands_through),
        cmocka_unit_test(instructions_are_refused_where_a_kernel_reaches_them),
        cmocka_unit_test(the_cpp_option_takes_both_languages),
        cmocka_unit_test(a_triple_changes_nothing),
        cmocka_unit_test(the_newest_version_is_named_and_builds),
    };
    return RUN_TESTS(tests);
}
