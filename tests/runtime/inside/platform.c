// Stands in for the loader in a test that is linked with the library's objects.
#include "core/opencl.h"

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    return clIcdGetPlatformIDsKHR(capacity, platforms, count);
}
