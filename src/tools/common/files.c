#include "tools/common/files.h"

#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30 };

Span try_read_file(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file) return (Span){0};
    Bytes bytes = {0};
    char block[1 << 16];
    int error = 0;
    while (!error && !feof(file)) {
        size_t size = fread(block, 1, sizeof block, file);
        if (ferror(file)) error = errno;
        bytes_append(&bytes, block, size);
        if (bytes.failed || bytes.size > MAX_FILE_BYTES) error = bytes.failed ? ENOMEM : EFBIG;
    }
    Span result = {error ? NULL : arena_copy(&tool_arena, bytes.data ? bytes.data : "", bytes.size + 1),
                   error ? 0 : bytes.size};
    fclose(file);
    bytes_free(&bytes);
    errno = error;
    return result;
}

Span read_file(const char *path) {
    Span contents = try_read_file(path);
    if (!contents.data) fail("cannot read %s: %s", path, strerror(errno));
    return contents;
}

FILE *create_file(const char *path) {
    FILE *file = strcmp(path, "-") ? fopen(path, "wbe") : stdout;
    if (!file) fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

void close_file(FILE *file, const char *path) {
    bool failed = ferror(file);
    if ((file == stdout ? fflush : fclose)(file) || failed) fail("cannot write %s: %s", path, strerror(errno));
}

void write_file(const char *path, Span contents) {
    FILE *file = create_file(path);
    fwrite(contents.data, 1, contents.size, file);
    close_file(file, path);
}

bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char **list_folder(const char *folder, const char *suffix) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort), kept = 0;
    if (count < 0) return NULL;
    const char **paths = NEW(&tool_arena, const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && ends_with(name, suffix))
            paths[kept++] = TEXT("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

bool is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static void make_folder(const char *path, mode_t mode) {
    if (!mkdir(path, mode) || errno == EEXIST) return;
    if (errno == ENOENT && *path) make_folders(dirname(TEXT("%s", path)));
    if (mkdir(path, mode) && errno != EEXIST) fail("cannot create %s: %s", path, strerror(errno));
}

void make_folders(const char *path) { make_folder(path, 0777); }

void make_private_folder(const char *path) {
    make_folder(path, 0700);
    const char **entries = list_folder(path, "");
    if (!entries || access(path, W_OK)) fail("cannot write in %s: %s", path, strerror(errno));
    if (*entries) fail("%s is not empty; remove it, or name another folder", path);
}

void enter_folder(const char *path) {
    if (chdir(path)) fail("cannot enter %s: %s", path, strerror(errno));
}

const char *absolute_path(const char *path) {
    char folder[PATH_MAX];
    return *path == '/' || !working_folder(folder, sizeof folder) ? path : TEXT("%s/%s", folder, path);
}

static char temporary[PATH_MAX];
static pid_t temporary_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void remove_folder(const char *path) {
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_temporary(void) {
    if (getpid() == temporary_owner) remove_folder(temporary);
}

const char *temporary_folder(void) {
    if (*temporary) return temporary;
    const char *parent = getenv("TMPDIR");
    char *pattern = TEXT("%s/weft-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(pattern) || !realpath(pattern, temporary)) fail("cannot create %s: %s", pattern, strerror(errno));
    temporary_owner = getpid();
    atexit(remove_temporary);
    return temporary;
}

const char *installed_path(const char *relative) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) fail("cannot find this program's own path: %s", strerror(errno));
    return TEXT("%s/%s", dirname(dirname(program)), relative);
}

bool working_folder(char *path, size_t room) { return getcwd(path, room); }

bool replace_private_file(const char *path, const Span *pieces, unsigned count) {
    char unfinished[PATH_MAX + sizeof UNFINISHED_SUFFIX];
    snprintf(unfinished, sizeof unfinished, "%s" UNFINISHED_SUFFIX, path);
    int file = open(unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0) return false;
    bool written = true;
    for (unsigned i = 0; written && i < count; i++) written = os_write_all(file, pieces[i].data, pieces[i].size);
    if (!close(file) && written && !rename(unfinished, path)) return true;
    int error = errno;
    remove(unfinished);
    errno = error;
    return false;
}

int lock_file(const char *path) {
    int lock = open(path, O_RDWR | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX)) {
        if (errno == EINTR) continue;
        close(lock);
        return -1;
    }
    return lock;
}

// Closing is not enough if the process has forked in the meantime.
void unlock_file(int lock) {
    flock(lock, LOCK_UN);
    close(lock);
}

bool name_matches(const char *name, const char *pattern) { return !fnmatch(pattern, name, 0); }
