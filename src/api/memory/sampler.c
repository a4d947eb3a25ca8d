#include "core/sampler.h"

#include "abi/image.h"
#include "api/api.h"

#include <stdlib.h>
#include <string.h>

// The API's constants for each setting are consecutive, and the bits of a sampler count them in steps.
_Static_assert((CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE) * SAMPLER_ADDRESS_CLAMP_TO_EDGE ==
                   SAMPLER_ADDRESS_MIRRORED_REPEAT,
               "");

typedef struct {
    cl_sampler_properties normalized, addressing, filter;
} SamplerSettings;

static void destroy_sampler(void *object) {
    cl_sampler sampler = object;
    object_unhold(sampler->context);
    free(sampler);
}

static cl_int check_settings(SamplerSettings settings) {
    if (settings.normalized > CL_TRUE) return FAIL(CL_INVALID_VALUE, "normalized coordinates are CL_TRUE or CL_FALSE");
    if (settings.addressing < CL_ADDRESS_NONE || settings.addressing > CL_ADDRESS_MIRRORED_REPEAT)
        return FAIL(CL_INVALID_VALUE, "there is no addressing mode %#" PRIx64, settings.addressing);
    if (settings.filter != CL_FILTER_NEAREST && settings.filter != CL_FILTER_LINEAR)
        return FAIL(CL_INVALID_VALUE, "there is no filter mode %#" PRIx64, settings.filter);
    return CL_SUCCESS;
}

static cl_int read_properties(SamplerSettings *settings, const cl_sampler_properties *properties) {
    for (const cl_sampler_properties *entry = properties; entry && *entry; entry += 2) {
        if (property_is_repeated(properties, entry))
            return FAIL(CL_INVALID_VALUE, "property %#" PRIx64 " is repeated", *entry);
        switch (*entry) {
        case CL_SAMPLER_NORMALIZED_COORDS: settings->normalized = entry[1]; break;
        case CL_SAMPLER_ADDRESSING_MODE: settings->addressing = entry[1]; break;
        case CL_SAMPLER_FILTER_MODE: settings->filter = entry[1]; break;
        default: return FAIL(CL_INVALID_VALUE, "there is no property %#" PRIx64, *entry);
        }
    }
    return CL_SUCCESS;
}

static cl_sampler create_sampler(cl_context context, SamplerSettings settings, const cl_sampler_properties *properties,
                                 cl_int *errcode_ret) {
    cl_int status = FIRST_ERROR(CHECK_OBJECT(context, OBJECT_CONTEXT), read_properties(&settings, properties),
                                check_settings(settings));
    if (status) return api_result(NULL, status, errcode_ret);
    cl_sampler sampler = malloc(sizeof *sampler);
    if (!sampler) return api_result(NULL, OUT_OF_MEMORY(), errcode_ret);
    object_init(&sampler->object, OBJECT_SAMPLER, destroy_sampler);
    sampler->context = object_hold(context);
    sampler->bits = (settings.normalized ? SAMPLER_NORMALIZED : 0) |
                    (settings.addressing - CL_ADDRESS_NONE) * SAMPLER_ADDRESS_CLAMP_TO_EDGE |
                    (settings.filter == CL_FILTER_LINEAR ? SAMPLER_FILTER_LINEAR : SAMPLER_FILTER_NEAREST);
    sampler->property_count = property_list_length(properties);
    if (properties) memcpy(sampler->property_list, properties, sampler->property_count * sizeof *properties);
    return api_result(sampler, CL_SUCCESS, errcode_ret);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *errcode_ret) {
    return create_sampler(context, (SamplerSettings){normalized, addressing, filter}, NULL, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties,
                                         cl_int *errcode_ret) {
    return create_sampler(context, (SamplerSettings){CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST}, properties,
                          errcode_ret);
}

cl_int clRetainSampler(cl_sampler sampler) { return api_retain(sampler, OBJECT_SAMPLER); }
cl_int clReleaseSampler(cl_sampler sampler) { return api_release(sampler, OBJECT_SAMPLER); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value, size_t *size_ret) {
    Query query = {size, value, size_ret};
    cl_int status = CHECK_OBJECT(sampler, OBJECT_SAMPLER);
    if (status) return status;
    cl_bool normalized = sampler->bits & SAMPLER_NORMALIZED;
    cl_addressing_mode addressing =
        CL_ADDRESS_NONE + (sampler->bits & SAMPLER_ADDRESS_MASK) / SAMPLER_ADDRESS_CLAMP_TO_EDGE;
    cl_filter_mode filter = sampler->bits & SAMPLER_FILTER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(sampler));
    case CL_SAMPLER_CONTEXT: return ANSWER(query, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS: return ANSWER(query, cl_bool, normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return ANSWER(query, cl_addressing_mode, addressing);
    case CL_SAMPLER_FILTER_MODE: return ANSWER(query, cl_filter_mode, filter);
    case CL_SAMPLER_PROPERTIES:
        return answer_bytes(query, sampler->property_list, sampler->property_count * sizeof *sampler->property_list);
    default: return UNKNOWN_QUERY(name);
    }
}
