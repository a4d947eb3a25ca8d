#include "support/steps.h"

#include <sched.h>
#include <stdlib.h>

enum { UNITS = 6 };

typedef cl_device_partition_property Property;

static cl_device_id parts[UNITS];

static cl_uint units_of(cl_device_id device) {
    return INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static cl_uint split(const Property *properties) {
    cl_uint count, again;
    assert_ok(clCreateSubDevices(cl.device, properties, 0, NULL, &count));
    assert_ok(clCreateSubDevices(cl.device, properties, count, parts, &again));
    assert_int_equal(count, again);
    return count;
}

static void release_parts(cl_uint count) {
    while (count) assert_ok(clReleaseDevice(parts[--count]));
}

static void splits_equally(void **state) {
    (void)state;
    const Property properties[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
    Property style[3];
    assert_int_equal(split(properties), 1);
    assert_int_equal(units_of(parts[0]), 4);
    assert_ptr_equal(INFO(cl_device_id, clGetDeviceInfo, parts[0], CL_DEVICE_PARENT_DEVICE), cl.device);
    assert_ok(clGetDeviceInfo(parts[0], CL_DEVICE_PARTITION_TYPE, sizeof style, style, NULL));
    assert_memory_equal(style, properties, sizeof style);
    release_parts(1);
}

static void parts_split_again_and_outlive_their_parent(void **state) {
    (void)state;
    cl_device_id inner[2];
    assert_int_equal(split((Property[]){CL_DEVICE_PARTITION_BY_COUNTS, 1, 4, 0, 0}), 2);
    assert_int_equal(units_of(parts[0]), 1);
    const Property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 2, 0};
    assert_status(clCreateSubDevices(parts[0], halves, 2, inner, NULL), CL_INVALID_VALUE);
    assert_ok(clCreateSubDevices(parts[1], halves, 2, inner, NULL));
    release_parts(2);
    assert_int_equal(units_of(INFO(cl_device_id, clGetDeviceInfo, inner[0], CL_DEVICE_PARENT_DEVICE)), 4);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseDevice(inner[i]));
}

static void domains_cover_the_device(void **state) {
    (void)state;
    cl_bitfield offered = INFO(cl_bitfield, clGetDeviceInfo, cl.device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
    if (!offered) skip();
    for (; offered; offered &= offered - 1) {
        cl_uint count = split((Property[]){CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, offered & -offered, 0}), units = 0;
        for (cl_uint i = 0; i < count; i++) units += units_of(parts[i]);
        assert_true(count > 1);
        assert_int_equal(units, UNITS);
        release_parts(count);
    }
}

static void bad_partitions_are_refused(void **state) {
    (void)state;
    const struct {
        Property properties[5];
        cl_int status;
    } cases[] = {
        {{0}, CL_INVALID_VALUE},
        {{CL_DEVICE_PARTITION_EQUALLY, 0}, CL_INVALID_VALUE},
        {{CL_DEVICE_PARTITION_EQUALLY, 2, 2}, CL_INVALID_VALUE},
        {{CL_DEVICE_PARTITION_EQUALLY, 1}, CL_INVALID_VALUE}, // more than there is room for
        {{CL_DEVICE_PARTITION_EQUALLY, UNITS}, CL_DEVICE_PARTITION_FAILED},
        {{CL_DEVICE_PARTITION_EQUALLY, UNITS + 1}, CL_INVALID_DEVICE_PARTITION_COUNT},
        {{CL_DEVICE_PARTITION_BY_COUNTS, UNITS, 1}, CL_INVALID_DEVICE_PARTITION_COUNT},
        {{CL_DEVICE_PARTITION_BY_COUNTS, -1}, CL_INVALID_DEVICE_PARTITION_COUNT},
        {{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE}, CL_INVALID_VALUE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_status(clCreateSubDevices(cl.device, cases[i].properties, UNITS - 1, parts, NULL), cases[i].status);
    assert_status(clCreateSubDevices(cl.device, NULL, UNITS, parts, NULL), CL_INVALID_VALUE);
}

static void fission_extension_splits_and_counts(void **state) {
    (void)state;
    const cl_device_partition_property_ext halves[] = {CL_DEVICE_PARTITION_EQUALLY_EXT, UNITS / 2, 0};
    const cl_device_partition_property_ext many[] = {CL_DEVICE_PARTITION_BY_COUNTS_EXT, UNITS + 1, 0, 0};
    assert_status(EXTENSION(clCreateSubDevicesEXT)(cl.device, many, 2, parts, NULL), CL_INVALID_PARTITION_COUNT_EXT);
    assert_ok(EXTENSION(clCreateSubDevicesEXT)(cl.device, halves, 2, parts, NULL));
    assert_ok(EXTENSION(clRetainDeviceEXT)(parts[1]));
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, parts[1], CL_DEVICE_REFERENCE_COUNT_EXT), 2);
    assert_ok(EXTENSION(clReleaseDeviceEXT)(parts[1]));
    release_parts(2);
    assert_ok(clReleaseDevice(cl.device));
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_REFERENCE_COUNT), 1);
}

static void note_cpus(void *set) { sched_getaffinity(0, sizeof(cpu_set_t), set); }

static void parts_run_on_their_own_cpus(void **state) {
    (void)state;
    cpu_set_t all, seen[2], shared;
    note_cpus(&all);
    if (CPU_COUNT(&all) < 2) skip();
    split((Property[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0});
    cl_device_id ends[] = {parts[0], parts[UNITS - 1]};
    cl_context context = clCreateContext(NULL, 2, ends, NULL, NULL, NULL);
    release_parts(UNITS);
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++) queues[i] = clCreateCommandQueue(context, ends[i], 0, NULL);
    cl_event first = enqueue_step(queues[0], note_cpus, &seen[0], NULL);
    wait_and_release(enqueue_step(queues[1], note_cpus, &seen[1], first));
    wait_and_release(first);
    CPU_AND(&shared, &seen[0], &seen[1]);
    assert_int_equal(CPU_COUNT(&shared), 0);
    for (int i = 0; i < 2; i++) assert_ok(clReleaseCommandQueue(queues[i]));
    assert_ok(clReleaseContext(context));
}

static void assert_kernel_runs(cl_context context, cl_device_id device) {
    const char *source = "kernel void k(global int *x) { *x = 7; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 1, &cl.device, "", NULL, NULL));
    if (context != cl.context)
        assert_int_equal(INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
                         CL_BUILD_SUCCESS);
    int seen = 0;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof seen, &seen, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    SET_ARG(kernel, 0, buffer);
    assert_ok(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    assert_int_equal(seen, 7);
    assert_ok(clReleaseCommandQueue(queue));
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseProgram(program));
}

static void parts_use_the_program_and_context_of_their_parent(void **state) {
    (void)state;
    split((Property[]){CL_DEVICE_PARTITION_EQUALLY, UNITS / 2, 0});
    cl_context both = clCreateContext(NULL, 2, (cl_device_id[]){cl.device, parts[0]}, NULL, NULL, NULL);
    assert_kernel_runs(both, parts[0]);
    assert_kernel_runs(cl.context, parts[1]);
    assert_ok(clReleaseContext(both));
    release_parts(2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_equally),
        cmocka_unit_test(parts_split_again_and_outlive_their_parent),
        cmocka_unit_test(domains_cover_the_device),
        cmocka_unit_test(bad_partitions_are_refused),
        cmocka_unit_test(fission_extension_splits_and_counts),
        cmocka_unit_test(parts_use_the_program_and_context_of_their_parent),
        cmocka_unit_test(parts_run_on_their_own_cpus),
    };
    setenv("WEFT_THREADS", "6", 1);
    return RUN_TESTS(tests);
}
