// The files that one compilation sees: its source, embedded and built-in headers, and the disk.
#pragma once

#include "compiler/clang/clang.h"
#include "compiler/portable/job.h"

typedef struct {
    const char *name;
    SourceFile file; // its text is NULL if there is no such file
} NamedFile;

typedef struct {
    Job *job;
    LIST(NamedFile) known;
} Files;

// `text` is followed by a NUL. It hides any file of that name on the disk.
void add_file(Files *files, const char *name, Span text);

// Serves a ClangJob, and records the job's dependencies.
bool open_file(void *files, const char *path, SourceFile *file);
