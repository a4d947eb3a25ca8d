// Samples and lane counts from the threads that run Weft's kernels.
//
// Each of them has a timer on its own CPU time. Unlike perf events, that needs no permission, and
// unlike a timer on the wall clock, it never interrupts a system call that is asleep.
#include "tools/layer/recorder.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

// The system rounds this up to its tick.
enum { SAMPLE_NS = 1000000 };
#define SAMPLE_SIGNAL (SIGRTMAX - 3)

typedef struct {
    const void *volatile program;
    const char *volatile kernel; // NULL outside kernels
    const LaneCounter *counters;
    uint32_t counter_count;
    uint64_t seed;
    struct Totals *totals;
    bool has_timer;
    timer_t timer;
} Thread;

// The records to which a thread adds its lane counts, by a hash of the entry point.
enum { TOTALS_BITS = 10 };
typedef struct Totals {
    const void *entry_point;
    unsigned loads; // when it was made: later code may have the same address
    LaneCounter *counters;
} Totals;

static atomic_uint loads;

// This model never allocates, which a signal handler must not do.
static _Thread_local Thread self __attribute__((tls_model("initial-exec")));
static pthread_key_t thread_end;

static void take_sample(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    Record *record = self.kernel ? recorder_add(self.program, self.kernel, strlen(self.kernel)) : NULL;
    if (!record) return;
    record->value = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    record->kind = RECORD_SAMPLE;
}

static void end_thread(void *thread) {
    timer_delete(((Thread *)thread)->timer);
    free(((Thread *)thread)->totals);
}

static void forget_parent(void) { self.has_timer = false, loads++; }

static void install_handler(void) {
    sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    pthread_key_create(&thread_end, end_thread);
    pthread_atfork(NULL, NULL, forget_parent);
}

static void start_timer(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    self.has_timer = true;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &self.timer)) return;
    pthread_setspecific(thread_end, &self);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    timer_settime(self.timer, 0, &(struct itimerspec){{0, SAMPLE_NS}, {0, SAMPLE_NS}}, NULL);
}

static void enter(const void *program, const char *kernel, LaneCounter *counters, uint32_t count) {
    if (!self.has_timer) start_timer();
    self.counters = memset(counters, 0, count * sizeof *counters);
    self.seed = self.seed * UINT64_C(6364136223846793005) + 1;
    if (count) counters->offered = self.seed;
    self.counter_count = count;
    self.program = program;
    self.kernel = kernel;
}

static LaneCounter *totals_for(const void *entry_point) {
    if (!self.totals && !(self.totals = calloc(1 << TOTALS_BITS, sizeof(Totals)))) return NULL;
    Totals *totals = &self.totals[(uintptr_t)entry_point * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TOTALS_BITS)];
    if (totals->entry_point == entry_point && totals->loads == loads) return totals->counters;
    size_t length = strlen(self.kernel);
    Record *record = recorder_add(self.program, NULL, padded_text(length) + self.counter_count * sizeof(LaneCounter));
    if (!record) return NULL;
    memcpy(record->text, self.kernel, length + 1);
    record->value = (uintptr_t)entry_point;
    record->kind = RECORD_LANES;
    *totals = (Totals){entry_point, loads, (LaneCounter *)(record->text + padded_text(length))};
    return totals->counters;
}

static void leave(const void *entry_point) {
    LaneCounter *totals = self.counter_count ? totals_for(entry_point) : NULL;
    for (uint32_t i = FIRST_LANE_COUNTER; totals && i < self.counter_count; i++) {
        totals[i].offered += self.counters[i].offered;
        totals[i].idle += self.counters[i].idle;
    }
    self.kernel = NULL;
}

static void code_loaded(Span elf) {
    Record *record = recorder_add(NULL, elf.data, elf.size);
    if (record) record->kind = RECORD_CODE;
    loads++;
}

const Profiler sampler = {code_loaded, enter, leave};
