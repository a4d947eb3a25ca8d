#include "abi/pipe.h"
#include "api/memory/memory.h"

#include <string.h>

static bool offers_pipes(cl_context context) {
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i]->capabilities->has_pipes) return true;
    return false;
}

static cl_int create_pipe(cl_mem *pipe, cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                          const cl_pipe_properties *properties) {
    const cl_mem_flags allowed = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    size_t size = pipe_bytes(capacity, packet_size);
    cl_int status = CHECK_OBJECT(context, OBJECT_CONTEXT);
    if (status) return status;
    if (!offers_pipes(context)) return FAIL(CL_INVALID_OPERATION, "no device of the context has pipes");
    if (flags & ~allowed)
        return FAIL(CL_INVALID_VALUE, "a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
    if (properties) return FAIL(CL_INVALID_VALUE, "a pipe has no properties");
    if (!capacity || !packet_size || packet_size > DEVICE_MAX_PIPE_PACKET_BYTES)
        return FAIL(CL_INVALID_PIPE_SIZE, "a pipe holds at least one packet, of 1 to %d bytes",
                    DEVICE_MAX_PIPE_PACKET_BYTES);
    if ((status = memory_new(pipe, context, CL_MEM_OBJECT_PIPE, flags ?: allowed, size, NULL, NULL))) return status;
    memset((*pipe)->data, 0, size);
    *(PipeHeader *)(*pipe)->data = (PipeHeader){.capacity = capacity, .packet_size = packet_size};
    return CL_SUCCESS;
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                    const cl_pipe_properties *properties, cl_int *errcode_ret) {
    cl_mem pipe = NULL;
    cl_int status = create_pipe(&pipe, context, flags, packet_size, capacity, properties);
    return api_result(pipe, status, errcode_ret);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t size, void *value, size_t *size_ret) {
    if (!is_pipe(pipe)) return FAIL(CL_INVALID_MEM_OBJECT, "this is not a pipe");
    Query query = {size, value, size_ret};
    const PipeHeader *header = (const PipeHeader *)pipe->data;
    switch (name) {
    case CL_PIPE_PACKET_SIZE: return ANSWER(query, cl_uint, header->packet_size);
    case CL_PIPE_MAX_PACKETS: return ANSWER(query, cl_uint, header->capacity);
    case CL_PIPE_PROPERTIES: return answer_bytes(query, NULL, 0);
    default: return UNKNOWN_QUERY(name);
    }
}
