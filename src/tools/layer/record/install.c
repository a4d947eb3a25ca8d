// Puts the recorder between the application and the driver, and notes the handles that may become arguments.
#include "tools/layer/call.h"
#include "tools/layer/layer.h"
#include "tools/layer/record/capture.h"
#include "tools/layer/record/kernels.h"
#include "tools/layer/record/launches.h"
#include "tools/layer/record/programs.h"

#include <stdio.h>

static void CL_CALLBACK forget_memory(cl_mem object, void *unused) {
    (void)unused;
    know(object, KNOWN_MEMORY, NULL);
}

static cl_mem know_memory(cl_mem object) {
    if (object && !next.clSetMemObjectDestructorCallback(object, forget_memory, NULL))
        know(object, KNOWN_MEMORY, json_true());
    return object;
}

static json_t *describe_sampler(cl_sampler sampler) {
    return json_pack("{ss sb si si}", "kind", "sampler", "normalized",
                     QUERY(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS), "addressing",
                     QUERY(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), "filter",
                     QUERY(cl_filter_mode, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE));
}

static void call_begin(ApiCall *call) { (void)call; }

static void call_end(ApiCall *call, uint64_t result) {
    const ApiFunction *function = call->function;
    void *handle = as_pointer(result);
    if (function->result.object == OBJECT_MEM) know_memory(handle);
    if (function->result.object == OBJECT_QUEUE) know(handle, KNOWN_QUEUE, json_true());
    if (function->result.object == OBJECT_SAMPLER && handle) know(handle, KNOWN_SAMPLER, describe_sampler(handle));
}

#include "api_wrappers.inc"

static bool is_watched(const char *name) {
    static const char *const starts[] = {"clCreateBuffer", "clCreateSubBuffer", "clCreateImage",
                                         "clCreatePipe",   "clCreateSampler",   "clCreateCommandQueueWith"};
    for (unsigned i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(name, starts[i], strlen(starts[i]))) return true;
    return false;
}

static cl_command_buffer_khr create_command_buffer(cl_uint count, const cl_command_queue *queues,
                                                   const cl_command_buffer_properties_khr *properties, cl_int *status) {
    cl_context context = count && queues ? QUERY(cl_context, clGetCommandQueueInfo, *queues, CL_QUEUE_CONTEXT) : NULL;
    clCreateCommandBufferKHR_fn create = EXTENSION(context, clCreateCommandBufferKHR);
    if (!create && status) *status = count && queues ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE;
    note("all that they hold", "skipped the launches in command buffers");
    return create ? create(count, queues, properties, status) : NULL;
}

// Each of ours finds the driver's function again from its arguments, so it serves all platforms.
static void *intercept(const char *name, void *drivers) {
    static const struct {
        const char *name;
        void *function;
    } ours[] = {
        {"clHostMemAllocINTEL", allocate_host_intel},
        {"clDeviceMemAllocINTEL", allocate_device_intel},
        {"clSharedMemAllocINTEL", allocate_shared_intel},
        {"clMemFreeINTEL", free_intel},
        {"clMemBlockingFreeINTEL", free_blocking_intel},
        {"clSetKernelArgMemPointerINTEL", set_argument_pointer_intel},
        {"clCreateProgramWithILKHR", create_program_with_il_khr},
        {"clCreateCommandBufferKHR", create_command_buffer},
    };
    for (unsigned i = 0; drivers && i < COUNT_OF(ours); i++)
        if (!strcmp(name, ours[i].name)) return ours[i].function;
    return drivers;
}

static void *get_address(const char *name) { return intercept(name, next.clGetExtensionFunctionAddress(name)); }

static void *get_address_for_platform(cl_platform_id platform, const char *name) {
    return intercept(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void record_install(cl_icd_dispatch *table, const char *folder, const char *ledger_folder) {
    if (!start_selection(folder, ledger_folder)) {
        perror("weft record: cannot open the ledger");
        return;
    }
    next = *table;
#define FUNCTION(name)                                                                                                 \
    if (is_watched(#name)) table->name = wrap_##name;
#include "api_functions.inc"
    table->clGetExtensionFunctionAddress = get_address;
    table->clGetExtensionFunctionAddressForPlatform = get_address_for_platform;
    watch_allocations(table);
    watch_programs(table);
    watch_kernels(table);
    watch_launches(table);
    watch_events(table);
}
