#include "tools/common/files.h"

#include "os/os.h"
#include "os/path.h"

#include <errno.h>
#include <string.h>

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
    FileStatus first = os_file_status(a), second = os_file_status(b);
    return first.exists && second.exists && first.device == second.device && first.inode == second.inode;
}

const char *folder_of(const char *path) { return os_folder_name(TEXT("%s", path)); }

const char **list_folder(const char *folder, const char *suffix) {
    Bytes names = {0};
    LIST(const char *) paths = {0};
    if (!os_list_folder(folder, &names)) return NULL;
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        if (ends_with(names.data + at, suffix))
            PUSH(&tool_arena, paths, TEXT("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", names.data + at));
    PUSH(&tool_arena, paths, NULL);
    bytes_free(&names);
    return paths.items;
}

static void make_folder(const char *path, bool is_private) {
    if (os_make_folder(path, is_private) || errno == EEXIST) return;
    if (errno == ENOENT && *path) make_folders(folder_of(path));
    if (!os_make_folder(path, is_private) && errno != EEXIST) fail("cannot create %s: %s", path, strerror(errno));
}

void make_folders(const char *path) { make_folder(path, false); }

void make_private_folder(const char *path) {
    make_folder(path, true);
    const char **entries = list_folder(path, "");
    if (!entries || !os_may_write(path)) fail("cannot write in %s: %s", path, strerror(errno));
    if (*entries) fail("%s is not empty; remove it, or name another folder", path);
}

void enter_folder(const char *path) {
    if (!os_enter_folder(path)) fail("cannot enter %s: %s", path, strerror(errno));
}

const char *absolute_path(const char *path) {
    char folder[OS_PATH_BYTES];
    return *path == '/' || !os_working_directory(folder) ? path : TEXT("%s/%s", folder, path);
}

static char temporary[OS_PATH_BYTES];
static uint32_t temporary_owner;

static void remove_temporary(void) {
    if (os_process_id() == temporary_owner) os_remove_folder(temporary);
}

const char *temporary_folder(void) {
    if (*temporary) return temporary;
    if (!os_make_temporary_folder(temporary)) fail("cannot create a temporary folder: %s", strerror(errno));
    temporary_owner = os_process_id();
    atexit(remove_temporary);
    return temporary;
}

const char *installed_path(const char *relative) {
    char program[OS_PATH_BYTES];
    if (!os_own_program(program)) fail("cannot find this program's own path: %s", strerror(errno));
    return TEXT("%s/%s", folder_of(folder_of(program)), relative);
}

bool replace_private_file(const char *path, const Span *pieces, unsigned count) {
    char unfinished[OS_PATH_BYTES + sizeof UNFINISHED_SUFFIX];
    snprintf(unfinished, sizeof unfinished, "%s" UNFINISHED_SUFFIX, path);
    return os_replace_file(path, unfinished, pieces, count);
}
