// How kernels see images and samplers. This file is both C and OpenCL C.
#pragma once

#ifdef __OPENCL_C_VERSION__
#define IMAGE_MEMORY global
#else
#include <stddef.h>
#define IMAGE_MEMORY
#endif

// An image argument is this record, stored in the argument block; an image value points to it.
typedef struct {
    IMAGE_MEMORY char *pixels;
    size_t row_pitch, slice_pitch; // in bytes; the layers of any array are `slice_pitch` apart
    unsigned width, height, depth; // 1 where the image has no such dimension
    unsigned layers;               // 1 unless the image is an array
    unsigned order, type;          // the API's cl_channel_order and cl_channel_type
} ImageDescriptor;

// A sampler is the union of these bits, which are those of OpenCL C's CLK_ constants.
enum {
    SAMPLER_NORMALIZED = 0x1,
    SAMPLER_ADDRESS_NONE = 0x0,
    SAMPLER_ADDRESS_CLAMP_TO_EDGE = 0x2,
    SAMPLER_ADDRESS_CLAMP = 0x4,
    SAMPLER_ADDRESS_REPEAT = 0x6,
    SAMPLER_ADDRESS_MIRRORED_REPEAT = 0x8,
    SAMPLER_ADDRESS_MASK = 0xe,
    SAMPLER_FILTER_NEAREST = 0x10,
    SAMPLER_FILTER_LINEAR = 0x20,
};
