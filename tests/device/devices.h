// A context of the CPU and both devices of the test driver.
#pragma once

#include "device/driver/discrete.h"
#include "support/steps.h"

enum { CPU, FULL, SMALL, DEVICES };

extern cl_device_id devices[DEVICES];
extern cl_command_queue queues[DEVICES]; // in order; `cl` has the CPU's

int open_devices(void **state);
int close_devices(void **state);
