#include "support/steps.h"

static void ignore_error(const char *text, const void *details, size_t size, void *data) {
    (void)text, (void)details, (void)size, (void)data;
}

static void context_reports_what_it_was_given(void **state) {
    (void)state;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)cl.platform,
                                                CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0};
    cl_context_properties reported[COUNT_OF(properties)];
    size_t size;
    cl_context context =
        clCreateContext(properties, 2, (cl_device_id[]){cl.device, cl.device}, ignore_error, &size, NULL);
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);
    assert_ptr_equal(INFO(cl_device_id, clGetContextInfo, context, CL_CONTEXT_DEVICES), cl.device);
    assert_ok(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof reported, reported, NULL));
    assert_memory_equal(reported, properties, sizeof properties);
    assert_ok(clGetContextInfo(cl.context, CL_CONTEXT_PROPERTIES, 0, NULL, &size));
    assert_int_equal(size, 0);
    assert_status(clGetContextInfo(context, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_ok(clRetainContext(context));
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), 2);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseContext(context));
}

static cl_int creation_status(const cl_context_properties *properties, cl_device_id second, void *user_data) {
    cl_int status;
    assert_null(clCreateContext(properties, 2, (cl_device_id[]){cl.device, second}, NULL, user_data, &status));
    return status;
}

static void bad_contexts_are_refused(void **state) {
    const cl_context_properties sync = CL_CONTEXT_INTEROP_USER_SYNC;
    const cl_context_properties bad[][5] = {{1, 1}, {sync, 2}, {sync, 0, sync, 0}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_status(creation_status(bad[i], cl.device, NULL), CL_INVALID_PROPERTY);
    assert_status(creation_status(NULL, NULL, NULL), CL_INVALID_DEVICE);
    assert_status(creation_status(NULL, cl.device, state), CL_INVALID_VALUE);
    assert_status(clRetainContext((cl_context)cl.queue), CL_INVALID_CONTEXT);
}

static void contexts_are_made_by_type(void **state) {
    (void)state;
    cl_int status;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)cl.platform, 0};
    assert_ok(clReleaseContext(clCreateContextFromType(properties, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL)));
    assert_null(clCreateContextFromType(properties, CL_DEVICE_TYPE_GPU, NULL, NULL, &status));
    assert_status(status, CL_DEVICE_NOT_FOUND);
    assert_null(clCreateContextFromType(properties, 0, NULL, NULL, &status));
    assert_status(status, CL_INVALID_DEVICE_TYPE);
}

static int digits;

static void append_digit(cl_context context, void *digit) {
    (void)context;
    digits = digits * 10 + *(int *)digit;
}

static void destructors_run_last_and_newest_first(void **state) {
    (void)state;
    int one = 1, two = 2;
    cl_context context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, cl.device, 0, NULL);
    assert_status(clSetContextDestructorCallback(context, NULL, NULL), CL_INVALID_VALUE);
    assert_ok(clSetContextDestructorCallback(context, append_digit, &one));
    assert_ok(clSetContextDestructorCallback(context, append_digit, &two));
    assert_ok(clReleaseContext(context));
    assert_status(clReleaseContext(context), CL_INVALID_CONTEXT);
    assert_int_equal(digits, 0);
    assert_ok(clReleaseCommandQueue(queue));
    assert_int_equal(digits, 21);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_reports_what_it_was_given),
        cmocka_unit_test(bad_contexts_are_refused),
        cmocka_unit_test(contexts_are_made_by_type),
        cmocka_unit_test(destructors_run_last_and_newest_first),
    };
    return RUN_TESTS(tests);
}
