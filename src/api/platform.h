#pragma once

#include "runtime/device.h"

// NULL stands for the only platform there is.
cl_int check_platform(cl_platform_id platform);

// The device of that type, or why there is none.
cl_int find_device(cl_device_type type, cl_device_id *device);
