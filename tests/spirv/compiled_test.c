// Kernels that Clang compiled to SPIR-V give the same bits as their source.
#include "assemble.h"

#include <stdio.h>

enum { ITEMS = 64, GROUP = 32, SLOTS = 128 };

static void run(cl_kernel kernel, cl_uint *results) {
    cl_uint words[4 * ITEMS], state = 1;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        state = state * 747796405 + 2891336453;
        words[i] = state ^ state >> 15;
    }
    cl_mem out = new_buffer(ITEMS * SLOTS * sizeof *results, NULL), in = new_buffer(sizeof words, words);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    launch(kernel, ITEMS, GROUP);
    read_buffer(out, ITEMS * SLOTS * sizeof *results, results);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseMemObject(in));
    assert_ok(clReleaseKernel(kernel));
}

static void matches_source(void **state) {
    static cl_uint expected[ITEMS * SLOTS], actual[ITEMS * SLOTS];
    const char *name = *state;
    char text[64];
    snprintf(text, sizeof text, "#include \"%s.cl\"", name);
    run(build_kernel(text, "-cl-std=CL2.0 -I \"" WEFT_TESTS_DIR "/spirv/kernels\""), expected);
    for (int level = 0; level <= 2; level += 2) {
        snprintf(text, sizeof text, "%s.O%d", name, level);
        run(kernel_of(create_program(read_module(text)), NULL), actual);
        for (int i = 0; i < ITEMS * SLOTS; i++)
            if (actual[i] != expected[i])
                fail_msg("%s: result %d of item %d is %#x, not %#x", text, i % SLOTS, i / SLOTS, actual[i],
                         expected[i]);
    }
}

#define KERNEL(file) {.name = file, .test_func = matches_source, .initial_state = file}

int main(void) {
    const struct CMUnitTest tests[] = {KERNEL("integers"), KERNEL("floats"), KERNEL("vectors"),
                                       KERNEL("control"),  KERNEL("groups"), KERNEL("sub_groups")};
    return RUN_TESTS(tests);
}
