#include "tools/common/process.h"

#include "tools/common/files.h"
#include "tools/common/loader.h"
#include "tools/layer/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

const Explained program_statuses[] = {
    {"any", "That of PROGRAM, or 128 plus the signal that ended it"},
    {"1", "A file could not be written"},
    {"2", "The options are wrong"},
    {"126, 127", "PROGRAM cannot be run, or was not found"},
    {0},
};

static volatile pid_t child;

// The terminal's signals reach the program by themselves. We outlive it, to report on what it did.
static void pass_signal_on(int number, siginfo_t *info, void *context) {
    (void)context;
    if (child && info->si_code != SI_KERNEL) kill(child, number);
}

int run_program(char **command_line) {
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    struct sigaction before[COUNT_OF(signals)],
        action = {.sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigset_t held, usual;
    sigemptyset(&held);
    for (unsigned i = 0; i < COUNT_OF(signals); i++) {
        sigaddset(&held, signals[i]);
        sigaction(signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
    // A signal must wait until we know whom to pass it to.
    sigprocmask(SIG_BLOCK, &held, &usual);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &usual);
    pid_t started;
    int status, error = posix_spawnp(&started, command_line[0], NULL, &attributes, command_line, environ);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        complain("cannot run %s: %s", command_line[0], strerror(error));
        exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    child = started;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (waitpid(started, &status, 0) < 0) fail("cannot wait for %s: %s", command_line[0], strerror(errno));
    for (unsigned i = 0; i < COUNT_OF(signals); i++) sigaction(signals[i], &before[i], NULL);
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    complain("%s was ended by a signal: %s", command_line[0], strsignal(WTERMSIG(status)));
    return EXIT_SIGNALLED + WTERMSIG(status);
}

// The loader that programs find first, if it does not know of layers; otherwise NULL.
static const char *loader_without_layers(void) {
    Dl_info loader;
    if (open_loader(LOADER_NAME) || !dladdr((void *)cl.clGetPlatformIDs, &loader)) return NULL;
    Span file = read_file(loader.dli_fname);
    return memmem(file.data, file.size, "OPENCL_LAYERS", strlen("OPENCL_LAYERS")) ? NULL : loader.dli_fname;
}

static void enable_relay(const char *loader, const char *layer) {
    const char *folder = installed_path("lib/weft/relay"), *others = getenv("LD_LIBRARY_PATH");
    setenv(RELAY_LOADER_VARIABLE, loader, true);
    setenv(RELAY_LAYER_VARIABLE, layer, true);
    setenv("LD_LIBRARY_PATH", others && *others ? TEXT("%s:%s", folder, others) : folder, true);
}

void enable_layer(void) {
    const char *layer = installed_path("lib/weft/libweft-layer.so"), *others = getenv("OPENCL_LAYERS");
    if (access(layer, R_OK)) fail("cannot read %s: %s", layer, strerror(errno));
    if (strchr(layer, ':')) fail("the loader cannot load %s, because of the colon in its path", layer);
    if (!others || !*others)
        setenv("OPENCL_LAYERS", layer, true);
    else if (!strstr(others, layer))
        setenv("OPENCL_LAYERS", TEXT("%s:%s", others, layer), true);
    const char *loader = getenv(RELAY_LOADER_VARIABLE) ? NULL : loader_without_layers();
    if (loader) enable_relay(loader, layer);
    setenv(LAYER_LOADED_VARIABLE, TEXT("%s/loaded", temporary_folder()), true);
}

bool check_layer_was_loaded(const char *program) {
    if (!access(TEXT("%s/loaded", temporary_folder()), F_OK)) return true;
    complain("saw no OpenCL call. Either %s made none, it found no platform (see 'weft doctor'), or it brings "
             "its own libOpenCL.so.1, which has no support for layers.",
             program);
    return false;
}

void use_only_weft(void) {
    const char *line = TEXT("%s\n", installed_path("lib/weft/libweft.so"));
    write_file(TEXT("%s/weft.icd", temporary_folder()), (Span){line, strlen(line)});
    setenv("OCL_ICD_VENDORS", temporary_folder(), true);
    unsetenv("OCL_ICD_FILENAMES");
}
