// Each thread that runs kernels has a timer on its own CPU time. Unlike perf events, that needs no permission, and
// unlike a timer on the wall clock, it never interrupts a system call that is asleep.
#include "tools/layer/recorder.h"

#include <pthread.h>
#include <signal.h>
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
    bool has_timer;
    timer_t timer;
} Thread;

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

static void stop_timer(void *thread) { timer_delete(((Thread *)thread)->timer); }
static void forget_timer(void) { self.has_timer = false; }

static void install_handler(void) {
    sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    pthread_key_create(&thread_end, stop_timer);
    pthread_atfork(NULL, NULL, forget_timer);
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

static void enter(const void *program, const char *kernel) {
    if (!self.has_timer) start_timer();
    self.program = program;
    self.kernel = kernel;
}

static void leave(void) { self.kernel = NULL; }

static void code_loaded(Span elf) {
    Record *record = recorder_add(NULL, elf.data, elf.size);
    if (record) record->kind = RECORD_CODE;
}

const Profiler sampler = {code_loaded, enter, leave};
