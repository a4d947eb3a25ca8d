#include "device/devices.h"

cl_device_id devices[DEVICES];
cl_command_queue queues[DEVICES];

int open_devices(void **state) {
    (void)state;
    cl_int status;
    assert_ok(clGetPlatformIDs(1, &cl.platform, NULL));
    assert_ok(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, DEVICES, devices, NULL));
    cl.context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
    assert_ok(status);
    for (int i = DEVICES; i-- > 0;) {
        cl.device = devices[i];
        cl.queue = queues[i] = new_queue(CL_QUEUE_PROFILING_ENABLE);
    }
    return 0;
}

int close_devices(void **state) {
    for (int i = FULL; i < DEVICES; i++) {
        assert_ok(clFinish(queues[i]));
        assert_ok(clReleaseCommandQueue(queues[i]));
    }
    return close_host(state);
}
