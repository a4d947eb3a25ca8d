// Records commands, builds and waits. It turns profiling on in every queue, and asks for an event for every command.
#include "os/os.h"
#include "tools/layer/call.h"
#include "tools/layer/layer.h"
#include "tools/layer/pending.h"
#include "tools/layer/recorder.h"
#include "util/arena.h"

#include <stdio.h>
#include <stdlib.h>

// An enqueue that takes longer has blocked, compiled the kernel or run it.
enum { SLOW_ENQUEUE_NS = 100000 };

static cl_icd_dispatch next;

static void finish_record(Record *record, RecordKind kind, const ApiCall *call, uint64_t end_ns) {
    if (!record) return;
    record->start_ns = call->start_ns;
    record->end_ns = end_ns;
    // Pairs with `weft profile`, which takes a record with a kind for a whole one.
    atomic_store_explicit(&record->kind, kind, memory_order_release);
}

static Record *add_named(const void *object, const char *name) { return recorder_add(object, name, strlen(name)); }

static uint64_t transfer_bytes(const ApiCall *call) {
    const Landmarks *at = &call->function->at;
    const size_t *region = as_pointer(call->values[at->region]);
    size_t element = 1;
    if (at->image)
        next.clGetImageInfo(as_pointer(call->values[at->image]), CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return at->size ? call->values[at->size] : at->region ? element * region[0] * region[1] * region[2] : 0;
}

static Record *add_kernel(cl_command_queue queue, cl_kernel kernel) {
    size_t size = 1;
    next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    Record *record = recorder_add(queue, NULL, size - 1);
    if (record) next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, record->text, NULL);
    return record;
}

static void record_command(const ApiCall *call, uint64_t end_ns) {
    const Landmarks *at = &call->function->at;
    cl_command_queue queue = as_pointer(call->values[0]);
    cl_event *event = as_pointer(call->values[at->event]);
    if (event != (cl_event *)&call->kept) next.clRetainEvent(*event);
    Record *record =
        at->kernel ? add_kernel(queue, as_pointer(call->values[at->kernel])) : add_named(queue, call->function->name);
    if (!record) {
        next.clReleaseEvent(*event);
        return;
    }
    record->value = transfer_bytes(call);
    finish_record(record, at->kernel || is_named(call, "clEnqueueNativeKernel") ? RECORD_KERNEL : RECORD_TRANSFER, call,
                  end_ns);
    pending_add(*event, record);
    if (at->blocking && call->values[at->blocking]) pending_collect();
}

static void record_program_text(cl_program program, cl_program_info name, RecordKind kind, const ApiCall *call,
                                uint64_t end_ns) {
    Bytes text = {0};
    if (program) QUERY_TEXT(text, next.clGetProgramInfo, program, name);
    finish_record(recorder_add(program, text.data, text.size), kind, call, end_ns);
    bytes_free(&text);
}

// On Weft, kernels are sampled, and so are built with line tables.
static void prepare_build(const ApiCall *call) {
    enum { MAX_DEVICES = 256 };
    cl_device_id devices[MAX_DEVICES];
    cl_platform_id platform;
    if (next.clGetProgramInfo(as_pointer(call->values[0]), CL_PROGRAM_DEVICES, sizeof devices, devices, NULL) ||
        next.clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL))
        return;
    char name[sizeof "Weft"];
    if (next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) || strcmp(name, "Weft") != 0)
        return;
    SetProfiler *set_profiler = next.clGetExtensionFunctionAddressForPlatform(platform, SET_PROFILER_NAME);
    if (set_profiler) set_profiler(&sampler);
}

static void call_begin(ApiCall *call) {
    const Landmarks *at = &call->function->at;
    if (at->event && !call->values[at->event]) call->values[at->event] = (uintptr_t)&call->kept;
    if (at->options && !is_named(call, "clLinkProgram")) prepare_build(call);
    call->start_ns = os_now_ns();
}

static void call_end(ApiCall *call, uint64_t result) {
    uint64_t end_ns = os_now_ns();
    const ApiFunction *function = call->function;
    if (function->at.event) {
        // The functions that map have their status just after the event.
        cl_int status = function->result.kind == KIND_STATUS
                            ? (cl_int)result
                            : *(cl_int *)as_pointer(call->values[function->at.event + 1]);
        if (status == CL_SUCCESS) record_command(call, end_ns);
        if (end_ns - call->start_ns > SLOW_ENQUEUE_NS)
            finish_record(add_named(NULL, function->name), RECORD_WAIT, call, end_ns);
    } else if (function->at.options) {
        cl_program program = as_pointer(is_named(call, "clLinkProgram") ? result : call->values[0]);
        record_program_text(program, CL_PROGRAM_SOURCE, RECORD_SOURCE, call, end_ns);
        record_program_text(program, CL_PROGRAM_KERNEL_NAMES, RECORD_BUILD, call, end_ns);
    } else {
        if (!is_named(call, "clRelease")) finish_record(add_named(NULL, function->name), RECORD_WAIT, call, end_ns);
        pending_collect();
    }
}

#include "api_wrappers.inc"

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                     cl_int *status) {
    return next.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *given, cl_int *status) {
    cl_queue_properties list[32] = {0};
    unsigned count = 0, flags = 0;
    for (; given && given[count]; count += 2) {
        if (count + 4 >= COUNT_OF(list)) return next.clCreateCommandQueueWithProperties(context, device, given, status);
        list[count] = given[count], list[count + 1] = given[count + 1];
        if (given[count] == CL_QUEUE_PROPERTIES) flags = count + 1;
    }
    if (!flags) list[count] = CL_QUEUE_PROPERTIES, flags = count + 1;
    list[flags] |= CL_QUEUE_PROFILING_ENABLE;
    return next.clCreateCommandQueueWithProperties(context, device, list, status);
}

static bool is_watched(const char *name) {
    static const char *const others[] = {"clBuildProgram",  "clCompileProgram",      "clLinkProgram",   "clFinish",
                                         "clWaitForEvents", "clReleaseCommandQueue", "clReleaseContext"};
    for (unsigned i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(name, others[i])) return true;
    return strstr(name, "clEnqueue") && !strstr(name, "Marker") && !strstr(name, "Barrier") &&
           !strstr(name, "WaitForEvents");
}

void profile_install(cl_icd_dispatch *table, const char *journal) {
    if (!recorder_open(journal)) {
        perror("weft profile: cannot open the journal");
        return;
    }
    next = *table;
    pending_start(&next);
#define FUNCTION(name)                                                                                                 \
    if (is_watched(#name)) table->name = wrap_##name;
#include "api_functions.inc"
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
}
