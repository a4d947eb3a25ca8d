#include "runtime/os_process.h"

#include "runtime/os.h"
#include "util/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// glibc's other name for clone. Sanitizers take a call under the usual name for a fork.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

typedef struct {
    char *arguments[3];
    char **environment;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
} Spawn;

static char library_folder[PATH_MAX];

// At load time, because the name may be relative to a directory that the host later leaves.
__attribute__((constructor)) static void find_library(void) {
    Dl_info info;
    if (!dladdr(library_folder, &info) || !realpath(info.dli_fname, library_folder)) library_folder[0] = 0;
    char *slash = strrchr(library_folder, '/');
    if (slash) slash[1] = 0;
}

bool os_path_beside_library(const char *name, char path[PATH_MAX]) {
    return library_folder[0] && snprintf(path, PATH_MAX, "%s%s", library_folder, name) < PATH_MAX;
}

// Libraries that were preloaded into the host, or that hide the system's, are no business of the server's.
static char **server_environment(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **environment = calloc(count + 1, sizeof *environment);
    for (size_t i = 0; environment && i < count; i++)
        if (strncmp(environ[i], "LD_", 3) != 0) environment[kept++] = environ[i];
    return environment;
}

static int spawn_and_leave(void *data) {
    const Spawn *spawn = data;
    pid_t server;
    return posix_spawn(&server, spawn->arguments[0], &spawn->actions, &spawn->attributes, spawn->arguments,
                       spawn->environment);
}

// The process between shares our memory, as after vfork, and sends no signal when it ends.
static int spawn_orphan(Spawn *spawn) {
    _Alignas(16) char stack[24 << 10];
    sigset_t all, saved;
    int status = 0;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t between = __clone(spawn_and_leave, stack + sizeof stack, CLONE_VM | CLONE_VFORK, spawn);
    // Emulators such as QEMU insist on the usual signal.
    if (between < 0 && errno == EINVAL)
        between = __clone(spawn_and_leave, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, spawn);
    int error = between < 0 ? errno : 0;
    if (!error && waitpid(between, &status, __WALL) == between) error = WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return error;
}

static int spawn_on(int socket, const char *path, const char *argument) {
    Spawn spawn = {.arguments = {(char *)path, (char *)argument}, .environment = server_environment()};
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&spawn.actions);
    posix_spawnattr_init(&spawn.attributes);
    posix_spawnattr_setsigmask(&spawn.attributes, &none);
    posix_spawnattr_setflags(&spawn.attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    bool prepared = spawn.environment && !posix_spawn_file_actions_adddup2(&spawn.actions, socket, STDIN_FILENO) &&
                    !posix_spawn_file_actions_addclose(&spawn.actions, STDOUT_FILENO) &&
                    !posix_spawn_file_actions_addchdir_np(&spawn.actions, "/");
    int error = prepared ? spawn_orphan(&spawn) : ENOMEM;
    posix_spawnattr_destroy(&spawn.attributes);
    posix_spawn_file_actions_destroy(&spawn.actions);
    free(spawn.environment);
    return error;
}

// A host that has closed its standard streams may still write to them.
static int above_standard_streams(int descriptor) {
    if (descriptor > STDERR_FILENO) return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

int os_start_server(const char *path, const char *argument, Channel *channel) {
    int ends[2];
    struct stat status = {0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return errno;
    int ours = above_standard_streams(ends[0]), theirs = above_standard_streams(ends[1]);
    int error = theirs < 0 || ours < 0 || fstat(ours, &status) ? EMFILE : spawn_on(theirs, path, argument);
    if (theirs >= 0) close(theirs);
    if (error && ours >= 0) close(ours);
    if (!error) *channel = (Channel){ours, status.st_dev, status.st_ino};
    return error;
}

bool os_channel_is_open(const Channel *channel) {
    struct stat status;
    return !fstat(channel->descriptor, &status) && status.st_dev == channel->device && status.st_ino == channel->inode;
}

void os_channel_close(const Channel *channel) {
    if (os_channel_is_open(channel)) close(channel->descriptor);
}

bool os_channel_wait(const Channel *channel, uint64_t timeout_ns) {
    struct pollfd wanted = {.fd = channel->descriptor, .events = POLLIN};
    for (uint64_t now = os_now_ns(), deadline = now + timeout_ns; now < deadline; now = os_now_ns())
        if (poll(&wanted, 1, (int)((deadline - now) / 1000000) + 1) > 0) return true;
    return false;
}

bool os_read_file_head(const char *path, size_t size, Bytes *out) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool complete = file_read_exactly(file, size, out);
    close(file);
    return complete;
}
