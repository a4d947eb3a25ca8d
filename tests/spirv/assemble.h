// Small SPIR-V modules, written as assembly.
#pragma once

#include "support/support.h"
#include "util/bytes.h"

// The parts of a module with one kernel, "k", whose first parameter is `%out`, a pointer to global integers.
// Common types are declared, and so is any constant named like %int_7, %long_n7 (-7) or %float_1p5 (1.5).
typedef struct {
    const char *capabilities, *annotations, *declarations;
    const char *parameter_types, *parameters;
    const char *body;      // its last block stores `%r` to `%out`, if it defines that
    const char *functions; // others
} Parts;

// The caller frees the result.
Bytes assemble(Parts parts);
Bytes read_module(const char *name);

// These free the module.
cl_program create_program(Bytes module);
cl_kernel kernel_of(cl_program program, const char *options); // builds and releases the program

// Runs `count` work-items of a kernel with a new buffer as its first argument, releases it, and returns the buffer's
// first integer.
cl_uint result_of(cl_kernel kernel, size_t count);
