#include "compiler/limits/limits.h"

#include "abi/message.h"
#include "compiler/clang/clang.h"
#include "util/arena.h"

#include <errno.h>
#include <llvm-c/ErrorHandling.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 20, GROWN_MB = 256, MB = 1 << 20 };

// Signal handlers need all of this.
static int reply_socket = -1;
static volatile sig_atomic_t ticks;
static char *heap_start, *stack_start;

// The heap may be full or damaged, so this does not use it.
static _Noreturn void report_and_exit(const char *what, const char *detail) {
    static char text_space[2048], message_space[4096];
    Bytes text = {.data = text_space, .capacity = sizeof text_space};
    Bytes message = {.data = message_space, .capacity = sizeof message_space};
    const char *parts[] = {"error: ", what, detail, "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes_append(&text, parts[i], strnlen(parts[i], sizeof text_space / 4));
    reply_encode(&message,
                 &(Reply){.status = REPLY_ABORTED, .exiting = true, .uncacheable = true, .log = bytes_span(&text)});
    if (reply_socket >= 0)
        message_send(reply_socket, bytes_span(&message));
    else
        (void)!write(STDERR_FILENO, text.data, text.size);
    _exit(EXIT_FAILURE);
}

void exceed_limit(Limit limit) {
    static const char *const reasons[] = {
        [LIMIT_SOURCE] = "a source file is larger than the limit of " TEXT(MAX_SOURCE_MB) " MB",
        [LIMIT_TOKENS] = "macro expansion gives more than the limit of " TEXT(MAX_TOKENS) " tokens",
        [LIMIT_TIME] = "compiling takes longer than the limit of " TEXT(MAX_CPU_SECONDS) " seconds",
        [LIMIT_MEMORY] =
            "compiling needs more memory than is available, or than the limit of " TEXT(MAX_MEMORY_MB) " MB",
        [LIMIT_STACK] = "the program's expressions, statements or calls are nested too deeply",
    };
    report_and_exit(reasons[limit], "");
}

// Ticks count the process's own CPU time, so an idle server never wakes.
// AddressSanitizer cannot follow an exit from the signal stack once the stack's limit has been raised.
__attribute__((no_sanitize("address"))) static void on_tick(int signal) {
    (void)signal;
    int saved = errno;
    struct pollfd peer = {.fd = reply_socket, .events = POLLRDHUP};
    if (poll(&peer, 1, 0) > 0) _exit(EXIT_SUCCESS);
    if (++ticks > MAX_CPU_SECONDS * TICKS_PER_SECOND) exceed_limit(LIMIT_TIME);
    errno = saved;
}

static void on_crash(int signal, siginfo_t *info, void *context) {
    (void)context;
    uintptr_t depth = (uintptr_t)stack_start - (uintptr_t)info->si_addr;
    if (signal == SIGSEGV && depth < (MAX_STACK_MB + 1UL) * MB) exceed_limit(LIMIT_STACK);
    report_and_exit("the compiler crashed: ", sigdescr_np(signal));
}

static void on_lack_of_memory(void) { exceed_limit(LIMIT_MEMORY); }

// An arena that cannot grow calls exit.
static void on_exit_call(void) {
    if (errno == ENOMEM) on_lack_of_memory();
}

static void on_fatal_error(const char *reason) { report_and_exit("the compiler failed: ", reason); }

static void set_limit(int resource, rlim_t value, bool may_raise) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || (!may_raise && limit.rlim_cur < value)) return;
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

static void catch_signals(void) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    static char handler_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction crash = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(crashes); i++) sigaction(crashes[i], &crash, NULL);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    struct timeval period = {.tv_usec = 1000000 / TICKS_PER_SECOND};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

void guard_process(int socket) {
    reply_socket = socket;
    stack_start = __builtin_frame_address(0);
    heap_start = sbrk(0);
    set_limit(RLIMIT_STACK, (rlim_t)MAX_STACK_MB * MB, true);
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
    set_limit(RLIMIT_DATA, (rlim_t)MAX_MEMORY_MB * MB, false);
#endif
    // Each request reuses the pages of the last.
    mallopt(M_TOP_PAD, 4 * MB);
    mallopt(M_TRIM_THRESHOLD, 32 * MB);
    mallopt(M_MMAP_THRESHOLD, 16 * MB);
    catch_signals();
    handle_lack_of_memory(on_lack_of_memory);
    atexit(on_exit_call);
    LLVMInstallFatalErrorHandler(on_fatal_error);
}

void start_request(void) { ticks = 0; }

bool has_grown(void) { return (char *)sbrk(0) - heap_start > GROWN_MB * MB; }
