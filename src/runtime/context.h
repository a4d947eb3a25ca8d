#pragma once

#include "runtime/device.h"

#include <pthread.h>

typedef void ContextNotify(const char *text, const void *details, size_t details_size, void *user_data);

typedef struct {
    cl_command_queue queue; // not retained: a queue takes itself out when it ends
    unsigned queue_count;
} DeviceQueues;

struct _cl_context {
    Object object;
    cl_device_id *devices;
    cl_uint device_count;
    cl_context_properties *properties;
    size_t property_count;
    ContextNotify *notify;
    void *notify_data;
    Destructors destructors;
    pthread_mutex_t lock;        // for `device_queues`
    DeviceQueues *device_queues; // the default on-device queue of each device
};

// The place of a device in `devices`, or -1.
int context_device_index(cl_context context, cl_device_id device);

// Tells the application's callback, if there is one, of an error that no call can return.
void context_report(cl_context context, const char *text);

// The default on-device queue, retained, or NULL.
cl_command_queue context_default_queue(cl_context context, cl_device_id device);
