#include "tools/common/files.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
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

void make_folders(const char *path) {
    if (!mkdir(path, 0777) || errno == EEXIST) return;
    if (errno == ENOENT && *path) make_folders(dirname(TEXT("%s", path)));
    if (mkdir(path, 0777) && errno != EEXIST) fail("cannot create %s: %s", path, strerror(errno));
}

static char temporary[PATH_MAX];

static void remove_temporary(void) {
    for (const char **path = list_folder(temporary, ""); path && *path; path++) unlink(*path);
    rmdir(temporary);
}

const char *temporary_folder(void) {
    if (*temporary) return temporary;
    const char *parent = getenv("TMPDIR");
    char *pattern = TEXT("%s/weft-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(pattern) || !realpath(pattern, temporary)) fail("cannot create %s: %s", pattern, strerror(errno));
    atexit(remove_temporary);
    return temporary;
}

const char *installed_path(const char *relative) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) fail("cannot find this program's own path: %s", strerror(errno));
    return TEXT("%s/%s", dirname(dirname(program)), relative);
}
