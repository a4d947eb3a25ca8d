// The arguments that the application has set. A kernel's record has its "name", its "program", its "arguments", and
// the "settings" of clSetKernelExecInfo.
#pragma once

#include "tools/layer/record/known.h"

void watch_kernels(cl_icd_dispatch *table);
cl_int set_argument_pointer_intel(cl_kernel kernel, cl_uint index, const void *pointer);

// Copies, which the caller owns. An argument is null if it is not set. Otherwise it is as in the manifest, except that
// an "object" has only its "handle", and a "pointer" only its "address".
json_t *kernel_arguments(const json_t *record);
// The addresses of other shared memory that the kernel may use, with `true` among them if that may be any.
json_t *kernel_other_pointers(const json_t *record);
