#include "tools/common/isolate.h"

#include "os/process.h"

#include <string.h>

typedef struct {
    const Isolation *isolation;
    Probe *probe;
    const void *argument;
} IsolatedProbe;

static int run_probe(FILE *out, const void *data) {
    const IsolatedProbe *call = data;
    int status = json_dumpf(call->probe(call->argument), out, 0) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (call->isolation->runs_exit_handlers) exit(status);
    return status;
}

Outcome run_isolated(const Isolation *isolation, Probe *probe, const void *argument) {
    Bytes text = {0};
    ProcessEnd end =
        os_run_isolated(run_probe, &(IsolatedProbe){isolation, probe, argument}, isolation->timeout_seconds, &text);
    json_t *answer = json_loadb(text.data, text.size, 0, NULL);
    bytes_free(&text);
    if (answer) return (Outcome){.answer = answer};
    switch (end.how) {
    case PROCESS_NOT_STARTED: fail("cannot start a process: %s", strerror(end.code));
    case PROCESS_TIMED_OUT: return (Outcome){.mishap = TEXT("hangs (no answer in %g s)", isolation->timeout_seconds)};
    case PROCESS_SIGNALLED: return (Outcome){.mishap = TEXT("crashes (%s)", os_signal_text(end.code))};
    default: return (Outcome){.mishap = TEXT("ends the process (with status %d)", end.code)};
    }
}
