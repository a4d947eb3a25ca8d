// Errors with their reasons, which `WEFT_LOG=1` prints.
#pragma once

#include "core/opencl.h"
#include "util/log.h"

#include <inttypes.h>

// Logs the reason and gives `code`, as in `return FAIL(CL_INVALID_VALUE, "the size is %zu", size);`.
#define FAIL(code, ...)                                                                                                \
    __extension__({                                                                                                    \
        const cl_int failure_code = (code);                                                                            \
        log_failure(__func__, failure_code, __VA_ARGS__);                                                              \
        failure_code;                                                                                                  \
    })

#define OUT_OF_MEMORY() FAIL(CL_OUT_OF_HOST_MEMORY, "out of memory")
