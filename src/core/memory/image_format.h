// What the host knows of pixel formats.
#pragma once

#include "abi/image.h"
#include "core/opencl.h"

#include <stdbool.h>

// The size of a pixel, or 0 if Weft lacks the format.
size_t format_pixel_bytes(cl_image_format format);

// Whether the specification defines the format, supported or not.
bool format_is_defined(cl_image_format format);

// Whether images of a type may have the format, given how `flags` says that kernels use them.
bool format_is_supported(cl_image_format format, cl_mem_object_type type, cl_mem_flags flags);

// Stores up to `capacity` of the supported formats, and returns how many there are.
cl_uint format_list(cl_mem_object_type type, cl_mem_flags flags, cl_uint capacity, cl_image_format *formats);

// Converts a colour as kernels do when they write it: four floats or integers, or one float of depth.
void format_pack(cl_image_format format, const void *color, char *pixel);

static inline cl_image_format image_format(const ImageDescriptor *image) {
    return (cl_image_format){image->order, image->type};
}
static inline size_t image_pixel_bytes(const ImageDescriptor *image) { return format_pixel_bytes(image_format(image)); }

static inline bool has_slices(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}
