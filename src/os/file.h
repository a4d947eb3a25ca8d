// Files and paths.
#pragma once

#include "os/os.h"
#include "util/bytes.h"

// An open file, pipe or socket.
typedef intptr_t OsFile;

OsFile os_error_output(void);

// These append to `out`.
bool os_read_exactly(OsFile file, size_t size, Bytes *out);
bool os_read_file(const char *path, Bytes *out); // only a regular file
bool os_read_file_head(const char *path, size_t size, Bytes *out);

bool os_write_all(OsFile file, const void *data, size_t size);

// Adds to a file that exists, in one piece, so that the records of several threads and processes stay apart.
bool os_append_to_file(const char *path, Span record);

// For a stream socket. These block, resume after signals, raise none, and fail if the other end has gone.
bool os_send(OsFile socket, Span head, Span body);
bool os_receive(OsFile socket, void *data, size_t size);

bool os_is_regular_file(const char *path);

// Both give `path`, or NULL.
char *os_working_directory(char path[OS_PATH_BYTES]);
char *os_resolve_path(const char *name, char path[OS_PATH_BYTES]); // absolute, and without links
