#include "compiler/frontend/files.h"

#include "abi/binary.h"
#include "compiler/limits/limits.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool span_contains(Span text, const char *part) { return memmem(text.data, text.size, part, strlen(part)); }

// Without "." and empty parts, and with ".." folded, so that the spellings of one embedded header compare equal.
static const char *plain_path(Arena *arena, const char *path) {
    char *plain = NEW(arena, char, strlen(path) + 2), *root = plain, *end;
    if (*path == '/') *root++ = '/';
    for (end = root; *path; path += *path == '/') {
        size_t length = strcspn(path, "/");
        if (length == 2 && !strncmp(path, "..", 2) && end > root) {
            for (end--; end > root && end[-1] != '/';) end--;
        } else if (length > 1 || (length && *path != '.')) {
            end = mempcpy(end, path, length);
            *end++ = '/';
        }
        path += length;
        if (end - root == 3 && !strncmp(root, "../", 3)) root = end;
    }
    *end = 0;
    return plain;
}

void add_file(Files *files, const char *name, Span text) {
    Arena *arena = &files->job->arena;
    PUSH(arena, files->known, (NamedFile){plain_path(arena, name), {text, UINT64_MAX, files->known.count}});
}

static SourceFile read_disk(Arena *arena, const char *path) {
    SourceFile file = {0};
    struct stat status;
    // Opening a pipe or a device could block or act on it.
    if (stat(path, &status) || !S_ISREG(status.st_mode)) return file;
    if (status.st_size > MAX_SOURCE_BYTES) exceed_limit(LIMIT_SOURCE);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return file;
    char *text = NEW(arena, char, status.st_size + 1);
    ssize_t size = read(descriptor, text, status.st_size);
    close(descriptor);
    return size < 0 ? file : (SourceFile){{text, size}, status.st_dev, status.st_ino};
}

static const SourceFile *find_known(const Files *files, const char *name) {
    for (uint32_t i = 0; i < files->known.count; i++)
        if (!strcmp(files->known.items[i].name, name)) return &files->known.items[i].file;
    return NULL;
}

static SourceFile find_on_disk(Files *files, const char *path) {
    Job *job = files->job;
    const char *directory = *path == '/' ? "" : job->request->directory;
    if (*path != '/' && !*directory) return (SourceFile){0};
    path = arena_printf(&job->arena, "%s%s%s", directory, *directory ? "/" : "", path);
    const SourceFile *known = find_known(files, path);
    if (known) return *known;
    SourceFile file = read_disk(&job->arena, path);
    PUSH(&job->arena, files->known, (NamedFile){path, file});
    PUSH(&job->arena, job->dependencies, (Dependency){path, file.text.data, content_hash(file.text)});
    return file;
}

bool open_file(void *files, const char *path, SourceFile *file) {
    const SourceFile *known = find_known(files, plain_path(&((Files *)files)->job->arena, path));
    *file = known ? *known : find_on_disk(files, path);
    return file->text.data;
}
