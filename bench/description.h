// The `//!` lines of a workload file, which README.md lists. A mistake in one ends the program with a message.
#pragma once

#include "host.h"

#include <stdbool.h>

enum { MAX_ITEMS = 64, MAX_ARGUMENTS = 64 };

typedef enum { TYPE_U8, TYPE_U32, TYPE_F32, TYPE_F64, TYPE_COUNT } ElementType;
typedef enum { FILL_ZERO, FILL_RANDOM, FILL_BELOW, FILL_RAMP } Fill;

typedef struct {
    const char *name;
    ElementType type;
    size_t count, bytes;
    size_t region[3]; // zeros unless this is an image
    Fill fill;
    size_t fill_parameter;
    bool reset;
    void *initial;
    cl_mem memory;
} Buffer;

typedef struct {
    size_t size;
    union {
        cl_int i32;
        cl_float f32;
        cl_double f64;
    } value;
    const Buffer *buffer;
    bool is_local, is_step;
} Argument;

typedef struct {
    const char *name;
    cl_uint dimensions, argument_count;
    size_t global[3], local[3]; // local is zeros if the platform chooses
    size_t times;
    Argument arguments[MAX_ARGUMENTS];
    cl_kernel kernel;
} Launch;

typedef struct {
    const Buffer *buffer;
    double tolerance, outliers;
} Check;

typedef struct {
    char *source, *words;
    const char *options;
    Buffer buffers[MAX_ITEMS];
    Launch launches[MAX_ITEMS];
    Check checks[MAX_ITEMS];
    size_t buffer_count, launch_count, check_count;
} Workload;

// `workload` starts as zeros. Its OpenCL objects and initial contents are left for the caller to make.
void workload_read(Workload *workload, const char *path);
