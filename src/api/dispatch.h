// How loaders reach the entry points.
#pragma once

#include "core/opencl.h"

// Marks the few functions of the export list.
#define EXPORTED __attribute__((visibility("default")))

// The table that every object points to.
const void *dispatch_table(void);

// The functions that cl_khr_icd 2.0 added.
void *clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *name);
cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *dispatch_data);
