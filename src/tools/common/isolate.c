#include "tools/common/isolate.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000 };

static _Noreturn void be_child(const Isolation *isolation, int answers, Probe *probe, const void *argument) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    // What a driver prints must not spoil the JSON.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    int status = json_dumpfd(probe(argument), answers, 0) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (isolation->runs_exit_handlers) exit(status);
    _exit(status);
}

Outcome run_isolated(const Isolation *isolation, Probe *probe, const void *argument) {
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    int answers = memfd_create("answers", MFD_CLOEXEC), status = 0;
    pid_t child = answers < 0 ? -1 : fork();
    if (child < 0) fail("cannot start a process: %s", strerror(errno));
    if (!child) be_child(isolation, answers, probe, argument);

    bool ended = false;
    for (long waited = 0; !ended && waited < isolation->timeout_seconds * 1e6; waited += POLL_MICROSECONDS) {
        usleep(POLL_MICROSECONDS);
        ended = waitpid(child, &status, WNOHANG);
    }
    // A process that is stuck in a kernel driver may never end, so it is not waited for.
    if (!ended) kill(child, SIGKILL);
    lseek(answers, 0, SEEK_SET);
    json_t *answer = json_loadfd(answers, 0, NULL);
    close(answers);
    if (answer) return (Outcome){.answer = answer};
    if (!ended) return (Outcome){.mishap = TEXT("hangs (no answer in %g s)", isolation->timeout_seconds)};
    if (WIFSIGNALED(status)) return (Outcome){.mishap = TEXT("crashes (%s)", strsignal(WTERMSIG(status)))};
    return (Outcome){.mishap = TEXT("ends the process (with status %d)", WEXITSTATUS(status))};
}
