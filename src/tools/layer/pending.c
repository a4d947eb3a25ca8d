#include "tools/layer/pending.h"

#include "os/fork.h"
#include "os/lock.h"

#include <stdlib.h>

typedef struct {
    cl_event event;
    Record *record;
} Pending;

// Drivers recycle events, so holding few keeps them in the cache.
enum { BATCH = 32 };

static const cl_icd_dispatch *next;
static OsLock lock;
static Bytes list;
static size_t left_over; // by the last collection, in bytes

static bool finish(Pending command) {
    cl_int status = CL_COMPLETE;
    next->clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE) return false;
    uint64_t *times[] = {&command.record->queued, &command.record->started, &command.record->ended};
    static const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                              CL_PROFILING_COMMAND_END};
    for (int i = 0; status == CL_COMPLETE && i < 3; i++)
        status = next->clGetEventProfilingInfo(command.event, names[i], sizeof(cl_ulong), times[i], NULL);
    next->clReleaseEvent(command.event);
    return true;
}

// The driver is called without the lock, since a release may run the program's callbacks.
static void collect(void) {
    os_lock(&lock);
    Bytes taken = list;
    list = (Bytes){0};
    os_unlock(&lock);
    Pending *commands = (Pending *)taken.data;
    size_t kept = 0;
    for (size_t i = 0; i < taken.size / sizeof *commands; i++)
        if (!finish(commands[i])) commands[kept++] = commands[i];
    os_lock(&lock);
    if (kept) bytes_append(&list, commands, kept * sizeof *commands);
    left_over = list.size;
    os_unlock(&lock);
    bytes_free(&taken);
}

// Waiting for the list to double keeps the work linear when many commands stay queued.
static bool is_due(bool has_waited) {
    const size_t batch = BATCH * sizeof(Pending);
    return list.size >= 2 * left_over + batch || (has_waited && list.size && left_over < 8 * batch);
}

static void collect_at_exit(void) { atexit(collect); }

void pending_add(cl_event event, Record *record) {
    // A handler that is registered after the driver's own runs before them.
    static OsOnce once;
    os_once(&once, collect_at_exit);
    os_lock(&lock);
    bytes_append(&list, &(Pending){event, record}, sizeof(Pending));
    bool due = is_due(false);
    os_unlock(&lock);
    if (due) collect();
}

void pending_collect(void) {
    os_lock(&lock);
    bool due = is_due(true);
    os_unlock(&lock);
    if (due) collect();
}

static void leave_to_parent(void) {
    lock = (OsLock){0};
    list.size = left_over = 0;
}

void pending_start(const cl_icd_dispatch *api) {
    next = api;
    os_on_fork(NULL, NULL, leave_to_parent);
}
