#include "memory/fixtures.h"

size_t random_below(size_t limit) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 24) % limit;
}

unsigned char *random_bytes(size_t size) {
    enum { PERIOD = 65521 }; // a prime, so that a block in the wrong place differs
    unsigned char *bytes = malloc(size);
    assert_non_null(bytes);
    for (size_t i = 0; i < size && i < PERIOD; i++) bytes[i] = random_below(256);
    for (size_t at = PERIOD; at < size; at += PERIOD)
        memcpy(bytes + at, bytes, size - at < PERIOD ? size - at : PERIOD);
    return bytes;
}

cl_context new_context(void) { return CREATE(CL_SUCCESS, clCreateContext, NULL, 1, &cl.device, NULL, NULL); }

cl_mem new_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size, cl_int expected) {
    cl_buffer_region region = {origin, size};
    return CREATE(expected, clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_mem new_flat_image(cl_mem_flags flags, cl_image_format format, size_t width, size_t height) {
    return CREATE(CL_SUCCESS, clCreateImage2D, cl.context, flags, &format, width, height, 0, NULL);
}

void update_host(cl_mem memory) {
    if (!INFO(cl_bool, clGetDeviceInfo, cl.device, CL_DEVICE_HOST_UNIFIED_MEMORY))
        assert_ok(clEnqueueMigrateMemObjects(cl.queue, 1, &memory, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    assert_ok(clFinish(cl.queue));
}

void assert_buffer_holds(cl_mem buffer, const void *expected, size_t size) {
    void *seen = CREATE(CL_SUCCESS, clEnqueueMapBuffer, cl.queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, NO_EVENTS);
    assert_int_equal(memcmp(seen, expected, size), 0);
    assert_ok(clEnqueueUnmapMemObject(cl.queue, buffer, seen, NO_EVENTS));
}

void assert_ends_as(cl_event event, cl_command_type type) {
    assert_int_equal(INFO(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), type);
    assert_ok(clWaitForEvents(1, &event));
    assert_ok(clReleaseEvent(event));
}

cl_event close_gate(void) {
    cl_event gate = new_user_event();
    assert_ok(clEnqueueBarrierWithWaitList(cl.queue, 1, &gate, NULL));
    return gate;
}

void open_gate(cl_event gate) {
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clReleaseEvent(gate));
    assert_ok(clFinish(cl.queue));
}
