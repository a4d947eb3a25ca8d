// The application's queue gets:
//
//     the application's events -> reads    [start] -> the launch -> reads    [end] -> a stand-in
//
// The gates in brackets are user events. A thread of ours opens each when all before it has ended and the file is
// written, and passes a failure on through it. So a launch that crashes has its file, and the application, which is
// given the stand-in's event, cannot see the launch end or overwrite its memory too soon. The thread waits for nothing
// but what the launch waits for, so it adds no deadlock.
//
// A gated command waits for its gate alone: Intel's driver crashes if one of its events fails while another ends.
#include "tools/layer/record/capture.h"

#include "os/fork.h"
#include "os/lock.h"
#include "os/os.h"
#include "os/thread.h"
#include "tools/layer/record/programs.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_PATIENCE_SECONDS = 5 };

typedef struct {
    char **contents; // of each region
    Events reads;
} Snapshot;

typedef struct {
    CapturePlan plan;
    Events waits; // the application's
    Snapshot before, after;
    cl_event start, launch, end, stand_in;
    RecordingWriter writer;
    bool is_enqueued; // and so is the thread's alone
} Capture;

static unsigned thread_count;

void free_plan(CapturePlan *plan) {
    free_reach(&plan->reach);
    json_decref(plan->manifest);
    json_decref(plan->program);
}

static cl_int enqueue(const CapturedLaunch *launch, Events waits, cl_event *event) {
    if (launch->is_task) return next.clEnqueueTask(launch->queue, launch->kernel, waits.count, waits.items, event);
    return next.clEnqueueNDRangeKernel(launch->queue, launch->kernel, launch->dimensions, launch->offset,
                                       launch->global, launch->local, waits.count, waits.items, event);
}

cl_int enqueue_plainly(const CapturedLaunch *launch) { return enqueue(launch, launch->waits, launch->event); }

// A wait for several events may end when the first fails, while another still writes to our memory.
static bool await_all(Events events) {
    bool succeeded = true;
    for (uint32_t i = 0; i < events.count; i++) succeeded &= !next.clWaitForEvents(1, &events.items[i]);
    return succeeded;
}

static void open_gate(cl_event gate, bool has_succeeded) {
    if (!gate) return;
    next.clSetUserEventStatus(gate, has_succeeded ? CL_COMPLETE : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    next.clReleaseEvent(gate);
}

static bool save_snapshot(Capture *capture, bool is_after) {
    CapturePlan *plan = &capture->plan;
    for (uint32_t i = 0; i < plan->reach.regions.count; i++) {
        Span contents = {(is_after ? capture->after : capture->before).contents[i], plan->reach.regions.items[i].size};
        if (!is_after || memcmp(contents.data, capture->before.contents[i], contents.size) != 0)
            json_object_set_new(json_array_get(plan->reach.memory, i), is_after ? "after" : "before",
                                recording_add_part(&capture->writer, contents));
    }
    if (!is_after) json_object_set_new(plan->manifest, "program", store_program(&capture->writer, plan->program));
    json_object_set_new(plan->manifest, "finished", json_boolean(is_after));
    return save(&plan->slot, &capture->writer, plan->manifest);
}

// The record of a stand-in has the launch's "type" and, once they are known, its "times".
static void know_stand_in(const Capture *capture, bool is_complete) {
    json_t *times = json_array();
    cl_ulong time;
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED;
         is_complete && !next.clGetEventProfilingInfo(capture->launch, name, sizeof time, &time, NULL); name++)
        json_array_append_new(times, json_integer((json_int_t)time));
    know(capture->stand_in, KNOWN_EVENT,
         json_pack("{si so}", "type", QUERY(cl_command_type, clGetEventInfo, capture->launch, CL_EVENT_COMMAND_TYPE),
                   "times", times));
}

static void release_all(Events events) {
    for (uint32_t i = 0; i < events.count; i++) next.clReleaseEvent(events.items[i]);
}

static void free_snapshot(const Capture *capture, const Snapshot *snapshot) {
    release_all(snapshot->reads);
    for (uint32_t i = 0; snapshot->contents && i < capture->plan.reach.regions.count; i++) free(snapshot->contents[i]);
}

// Returns whether the launch ran.
static bool see_through(Capture *capture) {
    bool may_start = await_all(capture->waits), is_read = await_all(capture->before.reads) && may_start;
    if (capture->stand_in && !is_read) give_back(&capture->plan.slot);
    bool is_saved = capture->stand_in && is_read && save_snapshot(capture, false);
    open_gate(capture->start, may_start);
    bool has_run = capture->launch && await_all(just(&capture->launch));
    if (await_all(capture->after.reads) && has_run && is_saved) save_snapshot(capture, true);
    if (capture->stand_in) know_stand_in(capture, has_run);
    return has_run;
}

static void *follow(void *argument) {
    Capture *capture = argument;
    lock_state();
    while (!capture->is_enqueued) await_change(OS_FOREVER);
    unlock_state();
    cl_context context = capture->plan.reach.context;
    bool has_run = see_through(capture);

    release_all(capture->waits);
    free_snapshot(capture, &capture->before);
    free_snapshot(capture, &capture->after);
    free_plan(&capture->plan);
    bytes_free(&capture->writer.frames);
    if (capture->launch) next.clReleaseEvent(capture->launch);
    open_gate(capture->end, has_run);
    if (capture->stand_in) next.clReleaseEvent(capture->stand_in);
    next.clReleaseContext(context);
    free(capture);
    lock_state();
    thread_count--;
    announce_change();
    unlock_state();
    return NULL;
}

// The driver must not be torn down under a thread that is calling it.
static void await_threads(void) {
    uint64_t deadline_ns = os_now_ns() + EXIT_PATIENCE_SECONDS * UINT64_C(1000000000);
    lock_state();
    while (thread_count && await_change(deadline_ns)) continue;
    unlock_state();
}

static void forget_threads(void) { thread_count = 0; }

// A handler that is registered after the driver's own runs before them.
static void prepare_for_exit(void) {
    atexit(await_threads);
    os_on_fork(NULL, NULL, forget_threads);
}

static cl_int enqueue_snapshot(Capture *capture, cl_command_queue queue, Snapshot *snapshot, Events waits) {
    ReachedMemory *reach = &capture->plan.reach;
    snapshot->contents = NEW(&reach->arena, char *, reach->regions.count);
    for (uint32_t i = 0; i < reach->regions.count; i++)
        if (!(snapshot->contents[i] = malloc(reach->regions.items[i].size))) return CL_OUT_OF_HOST_MEMORY;
    return enqueue_reads(reach, queue, snapshot->contents, waits, &snapshot->reads);
}

static cl_int hold_waits(Capture *capture, Events waits) {
    for (uint32_t i = 0; i < waits.count; i++) {
        if (QUERY(cl_context, clGetEventInfo, waits.items[i], CL_EVENT_CONTEXT) != capture->plan.reach.context)
            return CL_INVALID_EVENT_WAIT_LIST;
        next.clRetainEvent(waits.items[i]);
        PUSH(&capture->plan.reach.arena, capture->waits, waits.items[i]);
    }
    return CL_SUCCESS;
}

// It fills one byte. A marker will not do: in PoCL's out-of-order queues it waits for all earlier commands.
static cl_int enqueue_stand_in(Capture *capture, cl_command_queue queue) {
    cl_int status;
    cl_mem byte = next.clCreateBuffer(capture->plan.reach.context, CL_MEM_READ_WRITE, 1, NULL, &status);
    if (status) return status;
    status = next.clEnqueueFillBuffer(queue, byte, "", 1, 0, 1, 1, &capture->end, &capture->stand_in);
    next.clReleaseMemObject(byte);
    if (!status) know_stand_in(capture, false);
    return status;
}

// Returns the status of the launch's own call. `fault` is that of ours.
static cl_int enqueue_all(Capture *capture, const CapturedLaunch *launch, cl_int *fault) {
    cl_context context = capture->plan.reach.context;
    capture->start = next.clCreateUserEvent(context, fault);
    if (!*fault) capture->end = next.clCreateUserEvent(context, fault);
    if (!*fault) *fault = hold_waits(capture, launch->waits);
    if (!*fault) *fault = enqueue_snapshot(capture, launch->queue, &capture->before, launch->waits);
    if (*fault) return enqueue_plainly(launch);
    cl_int status = enqueue(launch, just(&capture->start), &capture->launch);
    if (status) return status;
    *fault = enqueue_snapshot(capture, launch->queue, &capture->after, just(&capture->launch));
    if (!*fault) *fault = enqueue_stand_in(capture, launch->queue);
    if (launch->event) next.clRetainEvent(*launch->event = capture->stand_in ? capture->stand_in : capture->launch);
    return CL_SUCCESS;
}

cl_int enqueue_capturing(const CapturedLaunch *launch, CapturePlan *plan) {
    static OsOnce once;
    os_once(&once, prepare_for_exit);
    Capture *capture = calloc(1, sizeof *capture);

    if (!capture || !os_start_thread("weft record", follow, capture)) {
        note(plan->slot.kernel, "skipped, because no thread could be started");
        give_back(&plan->slot);
        free_plan(plan);
        free(capture);
        return enqueue_plainly(launch);
    }

    capture->plan = *plan;
    next.clRetainContext(plan->reach.context);
    cl_int fault, status = enqueue_all(capture, launch, &fault);
    if (fault && !status) note(plan->slot.kernel, "skipped, because reading its memory gave %s", error_name(fault));
    // The application may try another launch of this shape at once.
    if (!capture->stand_in) give_back(&plan->slot);
    lock_state();
    capture->is_enqueued = true;
    thread_count++;
    announce_change();
    unlock_state();
    next.clFlush(launch->queue);
    return status;
}

// A record may be that of an earlier event at the same address. Another fill's has been forgotten.
static json_t *recall_stand_in(cl_event event) {
    json_t *record = recall(event, KNOWN_EVENT);
    if (!record || QUERY(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_FILL_BUFFER)
        return record;
    json_decref(record);
    return NULL;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
    cl_int status = next.clGetEventInfo(event, name, room, value, size);
    json_t *record = !status && value && name == CL_EVENT_COMMAND_TYPE ? recall_stand_in(event) : NULL;
    if (record) memcpy(value, &(cl_command_type){integer_of(record, "type")}, sizeof(cl_command_type));
    json_decref(record);
    return status;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value, size_t *size) {
    cl_int status = next.clGetEventProfilingInfo(event, name, room, value, size);
    json_t *record = !status && value ? recall_stand_in(event) : NULL;
    const json_t *time = json_array_get(json_object_get(record, "times"), name - CL_PROFILING_COMMAND_QUEUED);
    if (time) memcpy(value, &(cl_ulong){json_integer_value(time)}, sizeof(cl_ulong));
    json_decref(record);
    return status;
}

static cl_int enqueue_fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
    cl_int status = next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count, waits, event);
    if (!status && event) know(*event, KNOWN_EVENT, NULL);
    return status;
}

void watch_events(cl_icd_dispatch *table) {
    table->clEnqueueFillBuffer = enqueue_fill;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
}
