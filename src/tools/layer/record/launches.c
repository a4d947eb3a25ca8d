#include "tools/layer/record/launches.h"

#include "abi/binary.h"
#include "tools/layer/record/capture.h"
#include "tools/layer/record/kernels.h"
#include "tools/layer/record/programs.h"

#include <stdio.h>
#include <string.h>

static json_t *sizes_of(const CapturedLaunch *launch, const size_t *sizes) {
    json_t *list = sizes ? json_array() : NULL;
    for (cl_uint d = 0; sizes && d < launch->dimensions; d++)
        json_array_append_new(list, json_integer((json_int_t)sizes[d]));
    return list;
}

static void identify(CapturePlan *plan, const CapturedLaunch *launch) {
    Slot *slot = &plan->slot;
    snprintf(slot->id, sizeof slot->id, "%s %llx", text_of(plan->program, "hash"),
             (unsigned long long)content_hash((Span){slot->kernel, strlen(slot->kernel)}));
    for (size_t d = 0, length = 0; d < launch->dimensions; d++)
        length += snprintf(slot->shape + length, sizeof slot->shape - length, "%zu/%zu ", launch->global[d],
                           launch->local ? launch->local[d] : 0);
}

// Returns false if an argument is a handle that we took for a number.
static bool add_argument_info(json_t *arguments, cl_kernel kernel) {
    size_t i;
    json_t *argument;
    json_array_foreach(arguments, i, argument) {
        json_object_set_new(argument, "name", QUERY_JSON(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME));
        json_object_set_new(argument, "type", QUERY_JSON(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME));
        cl_uint space = QUERY(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        const char *value = text_of(argument, "value");
        if (value && value[strspn(value, "0")] && space && space != CL_KERNEL_ARG_ADDRESS_PRIVATE) return false;
    }
    return true;
}

static void describe_launch(CapturePlan *plan, const CapturedLaunch *launch, cl_program program, cl_device_id device) {
    cl_platform_id platform = QUERY(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    cl_command_queue on_device = QUERY(cl_command_queue, clGetCommandQueueInfo, launch->queue, CL_QUEUE_DEVICE_DEFAULT);
    bool has_variables =
        QUERY(size_t, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    json_object_update_new(plan->manifest,
                           json_pack("{so* so* so* so so* so* sO sb sb}", "platform",
                                     QUERY_JSON(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "device",
                                     QUERY_JSON(clGetDeviceInfo, device, CL_DEVICE_NAME), "driver",
                                     QUERY_JSON(clGetDeviceInfo, device, CL_DRIVER_VERSION), "global",
                                     sizes_of(launch, launch->global), "local", sizes_of(launch, launch->local),
                                     "offset", sizes_of(launch, launch->offset), "memory", plan->reach.memory,
                                     "device_queue", on_device != NULL, "variables", has_variables));
    if (has_variables) note(plan->slot.kernel, "recorded without the values of the program's global variables");
    const char *operand = unresolved_include(plan->program);
    if (operand) note(plan->slot.kernel, "recorded without the file of '#include %s', which was not found", operand);
}

static const char *find_obstacle(CapturePlan *plan, const CapturedLaunch *launch, const json_t *kernel) {
    json_t *arguments = kernel_arguments(kernel), *others = kernel_other_pointers(kernel);
    json_object_set_new(plan->manifest, "arguments", arguments);
    plan->reach.context = QUERY(cl_context, clGetKernelInfo, launch->kernel, CL_KERNEL_CONTEXT);
    const char *obstacle = find_reach(&plan->reach, arguments, others);
    json_decref(others);
    if (obstacle) return obstacle;
    if (plan->reach.bytes > memory_limit()) return "skipped, because its memory exceeds --max-memory";
    return add_argument_info(arguments, launch->kernel) ? NULL
                                                        : "skipped, because an argument is an object of an extension";
}

static bool make_plan(CapturePlan *plan, const CapturedLaunch *launch, const json_t *kernel) {
    const char *name = plan->slot.kernel = text_of(kernel, "name");
    cl_device_id device = QUERY(cl_device_id, clGetCommandQueueInfo, launch->queue, CL_QUEUE_DEVICE);
    if (!device || !wants_kernel_named(name)) return false;
    cl_program program = pointer_in(json_object_get(kernel, "program"));
    if (!(plan->program = describe_program(program, device))) {
        note(name, "skipped, because its program is not from source, IL or a binary");
        return false;
    }
    identify(plan, launch);
    if (!may_claim(&plan->slot)) return false;
    // The manifest also keeps the slot's name alive.
    plan->manifest = json_pack("{sO}", "kernel", json_object_get(kernel, "name"));
    const char *obstacle = find_obstacle(plan, launch, kernel);
    if (obstacle) note(name, "%s", obstacle);
    if (obstacle || !claim(&plan->slot)) return false;
    describe_launch(plan, launch, program, device);
    return true;
}

static cl_int enqueue_launch(const CapturedLaunch *launch) {
    bool is_plausible = launch->global && launch->dimensions >= 1 && launch->dimensions <= 3 &&
                        !launch->waits.count == !launch->waits.items;
    json_t *kernel = is_plausible ? recall(launch->kernel, KNOWN_KERNEL) : NULL;
    CapturePlan plan = {0};
    bool is_planned = kernel && make_plan(&plan, launch, kernel);
    if (!is_planned) free_plan(&plan);
    cl_int status = is_planned ? enqueue_capturing(launch, &plan) : enqueue_plainly(launch);
    json_decref(kernel);
    return status;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                            const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                            cl_event *event) {
    return enqueue_launch(&(CapturedLaunch){
        queue, kernel, dimensions, offset, global, local, {(cl_event *)waits, count, count}, event, false});
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits,
                           cl_event *event) {
    static const size_t one = 1;
    return enqueue_launch(
        &(CapturedLaunch){queue, kernel, 1, NULL, &one, &one, {(cl_event *)waits, count, count}, event, true});
}

void watch_launches(cl_icd_dispatch *table) {
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
