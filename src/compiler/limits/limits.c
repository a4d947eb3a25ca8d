#include "compiler/limits/limits.h"

#include "abi/message.h"
#include "compiler/clang/clang.h"
#include "os/file.h"
#include "os/guard.h"
#include "util/arena.h"
#include "util/text.h"

#include <errno.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS_PER_SECOND = 20, GROWN_MB = 256, MB = 1 << 20 };

// Signal handlers need all of this.
static OsFile reply_socket = OS_NO_FILE;
static volatile sig_atomic_t ticks;

// The heap may be full or damaged, so this does not use it.
static _Noreturn void report_and_exit(const char *what, const char *detail) {
    static char text_space[2048], message_space[4096];
    Bytes text = {.data = text_space, .capacity = sizeof text_space};
    Bytes message = {.data = message_space, .capacity = sizeof message_space};
    const char *parts[] = {"error: ", what, detail, "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes_append(&text, parts[i], bounded_length(parts[i], sizeof text_space / 4));
    reply_encode(&message,
                 &(Reply){.status = REPLY_ABORTED, .exiting = true, .uncacheable = true, .log = bytes_span(&text)});
    if (reply_socket != OS_NO_FILE)
        message_send(reply_socket, bytes_span(&message));
    else
        os_write_all(os_error_output(), text.data, text.size);
    _Exit(EXIT_FAILURE);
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

// AddressSanitizer cannot follow an exit from here.
__attribute__((no_sanitize("address"))) static void on_tick(void) {
    if (os_has_hung_up(reply_socket)) _Exit(EXIT_SUCCESS);
    if (++ticks > MAX_CPU_SECONDS * TICKS_PER_SECOND) exceed_limit(LIMIT_TIME);
}

static void on_crash(const char *what) {
    if (!what) exceed_limit(LIMIT_STACK);
    report_and_exit("the compiler crashed: ", what);
}

static void on_lack_of_memory(void) { exceed_limit(LIMIT_MEMORY); }

// An arena that cannot grow calls exit.
static void on_exit_call(void) {
    if (errno == ENOMEM) on_lack_of_memory();
}

static void on_fatal_error(const char *reason) { report_and_exit("the compiler failed: ", reason); }

void guard_process(OsFile socket) {
    reply_socket = socket;
    os_guard_process(
        &(ProcessGuard){(size_t)MAX_STACK_MB * MB, (size_t)MAX_MEMORY_MB * MB, TICKS_PER_SECOND, on_tick, on_crash});
    handle_lack_of_memory(on_lack_of_memory);
    atexit(on_exit_call);
    LLVMInstallFatalErrorHandler(on_fatal_error);
}

void start_request(void) { ticks = 0; }

bool has_grown(void) { return os_heap_growth() > GROWN_MB * MB; }
