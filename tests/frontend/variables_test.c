// Program-scope variables, as kernels see them.
#include "support/support.h"

static int run(cl_program program, const char *name) {
    int result;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem buffer = new_buffer(sizeof result, NULL);
    assert_ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    launch(kernel, 1, 0);
    read_buffer(buffer, sizeof result, &result);
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseKernel(kernel));
    return result;
}

static void kernels_agree_on_the_address_of_a_constant(void **state) {
    (void)state;
    cl_program program = build_program(
        "constant int table[] = {3, 5, 7}; constant int *global chosen = &table[0]; global int *global self;\n"
        "global int count = 10;\n"
        "kernel void choose(global int *out) { *out = *chosen; chosen = &table[2]; self = &count; }\n"
        "kernel void use(global int *out) { *out = (chosen - table) * 100 + *chosen + (*self)++; }\n",
        "-cl-std=CL2.0");
    assert_int_equal(run(program, "choose"), 3);
    assert_int_equal(run(program, "use"), 217);
    assert_int_equal(run(program, "use"), 218);
    assert_ok(clReleaseProgram(program));
}

static void a_constant_may_have_the_name_of_the_entry_point(void **state) {
    (void)state;
    cl_program program =
        build_program("constant int weft_entry[] = {4, 5}; kernel void k(global int *a) { *a = weft_entry[*a]; }", "");
    assert_int_equal(run(program, "k"), 4);
    assert_ok(clReleaseProgram(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_on_the_address_of_a_constant),
        cmocka_unit_test(a_constant_may_have_the_name_of_the_entry_point),
    };
    return RUN_TESTS(tests);
}
