#include "support/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 8192 };

static const char *platform_text(cl_platform_info name) {
    static char text[TEXT_BYTES];
    size_t size;
    assert_ok(clGetPlatformInfo(cl.platform, name, sizeof text, text, &size));
    assert_int_equal(size, strlen(text) + 1);
    return text;
}

static void platform_describes_itself(void **state) {
    (void)state;
    char small[2];
    assert_string_equal(platform_text(CL_PLATFORM_NAME), "Weft");
    assert_string_equal(platform_text(CL_PLATFORM_PROFILE), "FULL_PROFILE");
    assert_memory_equal(platform_text(CL_PLATFORM_VERSION), "OpenCL 3.1 ", 11);
    assert_non_null(strstr(platform_text(CL_PLATFORM_VENDOR), "Weft"));
    assert_int_equal(INFO(cl_version, clGetPlatformInfo, cl.platform, CL_PLATFORM_NUMERIC_VERSION),
                     CL_MAKE_VERSION(3, 1, 0));
    assert_status(clGetPlatformInfo(cl.platform, CL_PLATFORM_NAME, sizeof small, small, NULL), CL_INVALID_VALUE);
    assert_status(clGetPlatformInfo(cl.platform, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_ok(clUnloadPlatformCompiler(cl.platform));
}

static void extension_lists_agree(void **state) {
    (void)state;
    cl_name_version versions[128];
    char names[TEXT_BYTES], *rest = names;
    size_t size;
    assert_ok(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof versions, versions, &size));
    assert_ok(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS, sizeof names, names, NULL));
    assert_string_equal(names, platform_text(CL_PLATFORM_EXTENSIONS));
    for (size_t i = 0; i < size / sizeof *versions; i++) assert_string_equal(strsep(&rest, " "), versions[i].name);
    assert_null(rest);
}

static void devices_are_found_by_type(void **state) {
    (void)state;
    const cl_device_type types[] = {CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT,
                                    CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU};
    cl_device_id device;
    cl_uint count;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_ok(clGetDeviceIDs(cl.platform, types[i], 1, &device, &count));
        assert_ptr_equal(device, cl.device);
        assert_int_equal(count, 1);
    }
    assert_status(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_GPU, 1, &device, &count), CL_DEVICE_NOT_FOUND);
    assert_int_equal(count, 0);
    assert_status(clGetDeviceIDs(cl.platform, 0, 1, &device, NULL), CL_INVALID_DEVICE_TYPE);
    assert_status(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CPU, 0, &device, NULL), CL_INVALID_VALUE);
    assert_status(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CPU, 0, NULL, NULL), CL_INVALID_VALUE);
}

static void every_core_query_is_answered(void **state) {
    (void)state;
    enum { LAST_QUERY = CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR };
    char value[TEXT_BYTES];
    for (cl_device_info name = CL_DEVICE_TYPE; name <= LAST_QUERY; name++) {
        size_t size, again;
        assert_ok(clGetDeviceInfo(cl.device, name, 0, NULL, &size));
        assert_ok(clGetDeviceInfo(cl.device, name, size, value, &again));
        assert_int_equal(size, again);
        if (size) assert_status(clGetDeviceInfo(cl.device, name, size - 1, value, NULL), CL_INVALID_VALUE);
    }
    assert_status(clGetDeviceInfo(cl.device, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(clGetDeviceInfo((cl_device_id)cl.context, CL_DEVICE_TYPE, 0, NULL, NULL), CL_INVALID_DEVICE);
}

static void device_limits_are_consistent(void **state) {
    (void)state;
    cl_ulong memory = INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_GLOBAL_MEM_SIZE);
    assert_in_range(INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), memory / 4, memory);
    assert_true(memory <= (cl_ulong)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    assert_int_equal(INFO(cl_device_type, clGetDeviceInfo, cl.device, CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU);
    assert_ptr_equal(INFO(cl_platform_id, clGetDeviceInfo, cl.device, CL_DEVICE_PLATFORM), cl.platform);
}

// `main` asks for the lowest level.
static void level_follows_the_environment(void **state) {
    (void)state;
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 4);
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 2);
}

static void timers_advance_together(void **state) {
    (void)state;
    cl_ulong device_time, host_time, later;
    assert_ok(clGetDeviceAndHostTimer(cl.device, &device_time, &host_time));
    nap();
    assert_ok(clGetHostTimer(cl.device, &later));
    assert_int_equal(device_time, host_time);
    assert_true(later > host_time);
    assert_status(clGetHostTimer(cl.device, NULL), CL_INVALID_VALUE);
    assert_status(clGetDeviceAndHostTimer(cl.device, NULL, &later), CL_INVALID_VALUE);
}

static void functions_are_found_by_name(void **state) {
    (void)state;
    typedef void *Finder(cl_platform_id platform, const char *name);
    Finder *find = extension_function("clIcdGetFunctionAddressForPlatformKHR");
    assert_ok(((__typeof__(&clFinish))find(cl.platform, "clFinish"))(cl.queue));
    assert_null(find(cl.platform, "clNothing"));
    assert_null(clGetExtensionFunctionAddressForPlatform(cl.platform, "clNothing"));
    const cl_icd_dispatch *table = *(const cl_icd_dispatch **)cl.platform;
    assert_int_equal((intptr_t)table->clGetPlatformIDs, CL_ICD2_TAG_KHR);
    assert_int_equal((intptr_t)table->clUnloadCompiler, CL_ICD2_TAG_KHR);
}

static void sharing_with_graphics_is_refused(void **state) {
    (void)state;
    cl_int status;
    assert_null(clCreateFromGLBuffer(cl.context, CL_MEM_READ_WRITE, 1, &status));
    assert_status(status, CL_INVALID_CONTEXT);
    assert_null(clCreateFromGLTexture(cl.context, CL_MEM_READ_WRITE, 0, 0, 1, &status));
    assert_status(status, CL_INVALID_CONTEXT);
    assert_status(clEnqueueAcquireGLObjects(cl.queue, 0, NULL, 0, NULL, NULL), CL_INVALID_OPERATION);
}

static void failures_are_explained_on_request(void **state) {
    (void)state;
    char text[256] = "";
    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    unsetenv("WEFT_LOG");
    clGetPlatformInfo(cl.platform, 1, 0, NULL, NULL);
    setenv("WEFT_LOG", "1", 1);
    clGetPlatformInfo(cl.platform, 2, 0, NULL, NULL);
    unsetenv("WEFT_LOG");
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "weft: clGetPlatformInfo: there is no query 0x2 (error -30)\n");
    fclose(log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(platform_describes_itself),        cmocka_unit_test(extension_lists_agree),
        cmocka_unit_test(devices_are_found_by_type),        cmocka_unit_test(every_core_query_is_answered),
        cmocka_unit_test(device_limits_are_consistent),     cmocka_unit_test(level_follows_the_environment),
        cmocka_unit_test(timers_advance_together),          cmocka_unit_test(functions_are_found_by_name),
        cmocka_unit_test(sharing_with_graphics_is_refused), cmocka_unit_test(failures_are_explained_on_request),
    };
    setenv("WEFT_CPU", "sse4.2", 1);
    return RUN_TESTS(tests);
}
