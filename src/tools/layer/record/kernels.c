#include "tools/layer/record/kernels.h"

#include "tools/record/format.h"

#include <stdio.h>
#include <string.h>

static cl_kernel know_kernel(cl_kernel kernel) {
    if (!kernel) return NULL;
    json_t *arguments = json_array();
    for (cl_uint count = QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS); count; count--)
        json_array_append_new(arguments, json_null());
    know(kernel, KNOWN_KERNEL,
         json_pack("{so so so s{}}", "name", QUERY_JSON(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), "program",
                   json_pointer(QUERY(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM)), "arguments", arguments,
                   "settings"));
    return kernel;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    return know_kernel(next.clCreateKernel(program, name, status));
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    cl_uint own_count = 0;
    if (!count) count = &own_count;
    cl_int status = next.clCreateKernelsInProgram(program, room, kernels, count);
    for (cl_uint i = 0; !status && kernels && i < *count; i++) know_kernel(kernels[i]);
    return status;
}

static json_t *copy_of(const json_t *value) {
    lock_state();
    json_t *copy = json_deep_copy(value);
    unlock_state();
    return copy;
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status) {
    cl_kernel kernel = next.clCloneKernel(original, status);
    json_t *record = recall(original, KNOWN_KERNEL);
    know(kernel, KNOWN_KERNEL, copy_of(record));
    json_decref(record);
    return kernel;
}

static void note_argument(cl_kernel kernel, cl_uint index, json_t *argument) {
    json_t *record = recall(kernel, KNOWN_KERNEL);
    lock_state();
    json_array_set_new(json_object_get(record, "arguments"), index, argument);
    unlock_state();
    json_decref(record);
}

// Few programs are built with -cl-kernel-arg-info, so a handle is told from a number by being known.
static json_t *describe_argument(size_t size, const void *value) {
    if (!value) return json_pack("{ss sI}", "kind", "size", "size", (json_int_t)size);
    void *handle = NULL;
    if (size == sizeof handle) memcpy(&handle, value, size);
    if (is_known(handle, KNOWN_MEMORY)) return json_pack("{ss so}", "kind", "object", "handle", json_pointer(handle));
    if (is_known(handle, KNOWN_QUEUE)) return json_pack("{ss}", "kind", "queue");
    json_t *sampler = recall(handle, KNOWN_SAMPLER);
    return sampler ? sampler : json_pack("{ss so}", "kind", "value", "value", json_hex(value, size));
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_int status = next.clSetKernelArg(kernel, index, size, value);
    if (!status) note_argument(kernel, index, describe_argument(size, value));
    return status;
}

static cl_int note_pointer(cl_int status, cl_kernel kernel, cl_uint index, const void *pointer) {
    if (status) return status;
    note_argument(kernel, index,
                  pointer ? json_pack("{ss so}", "kind", "pointer", "address", json_pointer(pointer))
                          : describe_argument(sizeof pointer, NULL));
    return status;
}

static cl_int set_argument_pointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    return note_pointer(next.clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index, pointer);
}

cl_int set_argument_pointer_intel(cl_kernel kernel, cl_uint index, const void *pointer) {
    clSetKernelArgMemPointerINTEL_fn set =
        EXTENSION(QUERY(cl_context, clGetKernelInfo, kernel, CL_KERNEL_CONTEXT), clSetKernelArgMemPointerINTEL);
    return note_pointer(set ? set(kernel, index, pointer) : CL_INVALID_KERNEL, kernel, index, pointer);
}

static json_t *pointers_in(cl_kernel_exec_info name, size_t size, const void *value) {
    json_t *pointers = json_array();
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        for (size_t i = 0; i < size / sizeof(void *); i++)
            json_array_append_new(pointers, json_pointer(((void *const *)value)[i]));
        break;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        if (*(const cl_bool *)value) json_array_append_new(pointers, json_true());
        break;
    default: break;
    }
    return pointers;
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    cl_int status = next.clSetKernelExecInfo(kernel, name, size, value);
    if (status) return status;
    char key[16];
    snprintf(key, sizeof key, "%x", name);
    json_t *record = recall(kernel, KNOWN_KERNEL);
    lock_state();
    json_object_set_new(json_object_get(record, "settings"), key, pointers_in(name, size, value));
    unlock_state();
    json_decref(record);
    return status;
}

void watch_kernels(cl_icd_dispatch *table) {
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clCloneKernel = clone_kernel;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_argument_pointer;
    table->clSetKernelExecInfo = set_exec_info;
}

json_t *kernel_arguments(const json_t *record) { return copy_of(json_object_get(record, "arguments")); }

json_t *kernel_other_pointers(const json_t *record) {
    json_t *all = json_array(), *pointers;
    const char *key;
    lock_state();
    json_object_foreach(json_object_get(record, "settings"), key, pointers) json_array_extend(all, pointers);
    unlock_state();
    return all;
}
