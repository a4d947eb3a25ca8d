#pragma once

#include "core/program/kernel.h"

// Checks the kernel too.
cl_int check_argument_index(cl_kernel kernel, cl_uint index);
