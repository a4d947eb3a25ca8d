#include "tools/replay/run.h"

#include "os/os.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/replay/stage.h"

#include <string.h>

static void open_device(Stage *stage, unsigned index) {
    Devices devices = installed_devices();
    if (index >= devices.count) STOP(stage, "the loader does not offer the device");
    stage->device = devices.items[index].id;
    stage->context = CREATE(stage, clCreateContext, NULL, 1, &stage->device, NULL, NULL);
    stage->queue = CREATE(stage, clCreateCommandQueue, stage->context, stage->device, CL_QUEUE_PROFILING_ENABLE);
    bool needs_queue = stage->launch->has_device_queue;
    for (uint32_t i = 0; i < stage->launch->arguments.count; i++)
        needs_queue |= stage->launch->arguments.items[i].kind == ARGUMENT_QUEUE;
    static const cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
        0};
    if (needs_queue)
        stage->device_queue =
            CREATE(stage, clCreateCommandQueueWithProperties, stage->context, stage->device, on_device);
}

static void learn_text(const char **known, cl_kernel kernel, cl_uint index, cl_kernel_arg_info name) {
    Bytes text = {0};
    if (!*known) QUERY_TEXT(text, cl.clGetKernelArgInfo, kernel, index, name);
    if (text.size) *known = TEXT("%s", text.data);
    bytes_free(&text);
}

static void set_up(Stage *stage, const Replay *replay) {
    RecordedLaunch *launch = replay->launch;
    open_device(stage, replay->device);
    build_program(stage, replay->folder);
    stage->kernel = CREATE(stage, clCreateKernel, stage->program, launch->kernel);
    place_memory(stage);
    set_arguments(stage);
    for (cl_uint i = 0; i < launch->arguments.count; i++) {
        learn_text(&launch->arguments.items[i].name, stage->kernel, i, CL_KERNEL_ARG_NAME);
        learn_text(&launch->arguments.items[i].type, stage->kernel, i, CL_KERNEL_ARG_TYPE_NAME);
    }
}

// Returns the kernel's time, as the device measures it.
static double run_once(Stage *stage, bool is_first) {
    const RecordedLaunch *launch = stage->launch;
    for (uint32_t i = 0; i < launch->memory.count; i++)
        if (is_first || stage->memory[i].changes) restore_memory(stage, i);
    cl_event event;
    cl_int status = cl.clEnqueueNDRangeKernel(stage->queue, stage->kernel, launch->dimensions, launch->offset,
                                              launch->global, *launch->local ? launch->local : NULL, 0, NULL, &event);
    if (status)
        STOP(stage, "clEnqueueNDRangeKernel gave %s\n%s", error_name(status), build_log(stage->program, stage->device));
    cl_int waited = cl.clWaitForEvents(1, &event);
    CALL(stage, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    require(stage, "the launch", status ? status : waited);
    cl_ulong start, end;
    CALL(stage, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    CALL(stage, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    cl.clReleaseEvent(event);
    return (double)(end - start) / 1e6;
}

// Returns whether all bits are as expected.
static bool examine(Stage *stage, const Replay *replay, char *actual, json_t *differences) {
    const RecordedLaunch *launch = stage->launch;
    FILE *out = replay->result_path ? create_file(replay->result_path) : NULL;
    bool is_same = true;
    for (uint32_t i = 0; i < launch->memory.count; i++) {
        const Memory *memory = &launch->memory.items[i];
        fetch_memory(stage, i, actual);
        stage->memory[i].changes = memory->after != memory->before || memcmp(actual, memory->before, memory->size) != 0;
        if (out)
            fwrite(actual, 1, memory->size, out);
        else if (launch->is_finished)
            is_same &= compare_memory(launch, i, actual, &replay->tolerance, differences);
    }
    if (out) close_file(out, replay->result_path);
    return is_same;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The first half of the runs lets caches fill, and drivers find their best code.
static void time_runs(Stage *stage, double seconds, json_t *answer) {
    if (!freopen(OS_NULL_FILE, "w", stdout)) STOP(stage, "cannot silence the kernel's printf");
    LIST(double) times = {0};
    uint64_t start = os_now_ns();
    do PUSH(&tool_arena, times, run_once(stage, false));
    while ((double)(os_now_ns() - start) < seconds * 1e9);
    size_t count = (times.count + 1) / 2;
    double *later = times.items + times.count - count;
    qsort(later, count, sizeof *later, by_value);
    json_object_update(answer, json_pack("{sf si}", "milliseconds", later[count / 2], "runs", times.count));
}

static json_t *perform(Stage *stage, const Replay *replay) {
    const RecordedLaunch *launch = replay->launch;
    json_t *answer = json_object(), *differences = json_array();
    size_t largest = 0;
    for (uint32_t i = 0; i < launch->memory.count; i++)
        if (launch->memory.items[i].size > largest) largest = launch->memory.items[i].size;
    char *actual = arena_alloc(&tool_arena, largest);
    set_up(stage, replay);
    run_once(stage, true);
    bool is_same = examine(stage, replay, actual, differences);
    if (replay->seconds > 0) time_runs(stage, replay->seconds, answer);
    // By now the driver may be using other code. Global variables cannot be restored, though.
    if (replay->seconds > 0 && !launch->has_variables && !json_array_size(differences))
        is_same &= examine(stage, replay, actual, differences);
    const char *verdict = replay->result_path || !launch->is_finished ? "ran"
                          : json_array_size(differences)              ? "differs"
                          : is_same                                   ? "same"
                                                                      : "close";
    json_object_update(answer, json_pack("{ss so}", "verdict", verdict, "differences", differences));
    return answer;
}

static json_t *failure(const char *error) {
    return json_pack("{ss so}", "verdict", "fails", "error", json_text(error));
}

json_t *run_replay(const void *argument) {
    const Replay *replay = argument;
    Stage *stage = NEW(&tool_arena, Stage, 1);
    stage->launch = replay->launch;
    if (setjmp(stage->stopped)) return failure(stage->error);
    return perform(stage, replay);
}

json_t *answer_of(Outcome outcome) { return outcome.answer ? outcome.answer : failure(TEXT("it %s", outcome.mishap)); }

bool is_trouble(const json_t *answer) { return choice_index("differs|fails", text_of(answer, "verdict")) >= 0; }
