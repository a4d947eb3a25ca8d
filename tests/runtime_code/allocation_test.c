// Allocations that fail while programs are built and launched. The linker sends the library's calls here.
#include "support/support.h"

#include <stdlib.h>

static _Thread_local int allocations_left = -1; // before one fails
static _Thread_local int allocation_count;

static bool may_allocate(void) {
    allocation_count++;
    if (allocations_left < 0) return true;
    return allocations_left--;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(malloc) __real_malloc;
__typeof__(calloc) __real_calloc;
__typeof__(realloc) __real_realloc;

void *__wrap_malloc(size_t size) { return may_allocate() ? __real_malloc(size) : NULL; }
void *__wrap_calloc(size_t count, size_t size) { return may_allocate() ? __real_calloc(count, size) : NULL; }
void *__wrap_realloc(void *old, size_t size) { return may_allocate() ? __real_realloc(old, size) : NULL; }
// NOLINTEND(bugprone-reserved-identifier)

static cl_int build_and_launch(cl_mem out) {
    const char *source = "global int base = 41; kernel void k(global int *x) { *x = ++base; }";
    cl_int status;
    cl_program object = clCreateProgramWithSource(cl.context, 1, &source, NULL, &status), program = NULL;
    cl_kernel kernel = NULL;
    if (!status) status = clCompileProgram(object, 0, NULL, "-cl-std=CL2.0", 0, NULL, NULL, NULL, NULL);
    if (!status) program = clLinkProgram(cl.context, 0, NULL, NULL, 1, &object, NULL, NULL, &status);
    if (!status) kernel = clCreateKernel(program, "k", &status);
    if (!status) status = clSetKernelArg(kernel, 0, sizeof out, &out);
    if (!status) status = clEnqueueTask(cl.queue, kernel, 0, NULL, NULL);
    if (kernel) assert_ok(clReleaseKernel(kernel));
    if (program) assert_ok(clReleaseProgram(program));
    if (object) assert_ok(clReleaseProgram(object));
    return status;
}

static void each_failed_allocation_is_an_error_or_harmless(void **state) {
    (void)state;
    int failures = 0;
    for (int allowed = 0, left = -1; left < 0; allowed++) {
        int result;
        cl_mem out = new_buffer(sizeof result, NULL);
        allocations_left = allowed;
        cl_int status = build_and_launch(out);
        left = allocations_left;
        allocations_left = -1;
        read_buffer(out, sizeof result, &result);
        assert_int_equal(result, status ? 0 : 42);
        assert_true(!status || left < 0);
        failures += status != CL_SUCCESS;
        assert_ok(clReleaseMemObject(out));
    }
    assert_true(failures > 10);
}

// A launch that is held up by the system may be queued, so this asks only that most allocate nothing.
static void short_launches_allocate_nothing(void **state) {
    (void)state;
    enum { LAUNCHES = 1000 };
    cl_kernel kernel = build_kernel("kernel void k(int x) {}", NULL);
    allocation_count = 0;
    for (int i = 0; i < LAUNCHES; i++) {
        SET_ARG(kernel, 0, i);
        launch(kernel, 256, 0);
        assert_ok(clFinish(cl.queue));
    }
    assert_true(allocation_count < LAUNCHES / 4);
    assert_ok(clReleaseKernel(kernel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_is_an_error_or_harmless),
        cmocka_unit_test(short_launches_allocate_nothing),
    };
    return RUN_TESTS(tests);
}
