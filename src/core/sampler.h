#pragma once

#include "core/context.h"

enum { MAX_SAMPLER_PROPERTIES = 7 };

struct _cl_sampler {
    Object object;
    cl_context context;
    uint32_t bits; // SAMPLER_ bits, as kernels take them
    cl_sampler_properties property_list[MAX_SAMPLER_PROPERTIES];
    size_t property_count;
};
