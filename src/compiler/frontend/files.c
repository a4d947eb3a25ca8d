#include "compiler/frontend/files.h"

#include "abi/binary.h"
#include "compiler/limits/limits.h"
#include "os/path.h"

#include <stdio.h>
#include <string.h>

// Without "." and empty parts, and with ".." folded, so that the spellings of one embedded header compare equal.
static const char *plain_path(Arena *arena, const char *path) {
    char *plain = NEW(arena, char, strlen(path) + 2), *root = plain, *end;
    if (*path == '/') *root++ = '/';
    for (end = root; *path; path += *path == '/') {
        size_t length = strcspn(path, "/");
        if (length == 2 && !strncmp(path, "..", 2) && end > root) {
            for (end--; end > root && end[-1] != '/';) end--;
        } else if (length > 1 || (length && *path != '.')) {
            end = (char *)memcpy(end, path, length) + length;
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
    // Opening a pipe or a device could block or act on it.
    FileStatus status = os_file_status(path);
    if (!status.is_regular) return (SourceFile){0};
    if (status.size > MAX_SOURCE_BYTES) exceed_limit(LIMIT_SOURCE);
    FILE *file = fopen(path, "rb");
    if (!file) return (SourceFile){0};
    char *text = NEW(arena, char, status.size + 1);
    size_t size = fread(text, 1, status.size, file);
    bool failed = ferror(file);
    fclose(file);
    return failed ? (SourceFile){0} : (SourceFile){{text, size}, status.device, status.inode};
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
