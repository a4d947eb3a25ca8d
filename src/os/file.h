// Open files, and whole files. `errno` says why a call has failed.
#pragma once

#include "os/path.h"
#include "util/bytes.h"

#include <stdio.h>

// An open file, pipe or socket.
typedef intptr_t OsFile;
enum { OS_NO_FILE = -1 };

OsFile os_standard_input(void);
OsFile os_error_output(void);
bool os_is_terminal(FILE *stream);

// These append to `out`.
bool os_read_exactly(OsFile file, size_t size, Bytes *out);
bool os_read_file(const char *path, Bytes *out); // only a regular file
bool os_read_file_head(const char *path, size_t size, Bytes *out);

bool os_write_all(OsFile file, const void *data, size_t size);

// Adds to a file in one piece, so that the records of several threads and processes stay apart.
bool os_append_to_file(const char *path, Span record, bool may_create);

// Writes a file that only its owner can read. A reader sees all of it or none: meanwhile it has the name `temporary`.
// If that ends in OS_TEMPORARY_SUFFIX, the suffix is changed to make it unique.
#define OS_TEMPORARY_SUFFIX ".XXXXXX"
bool os_replace_file(const char *path, char *temporary, const Span *pieces, unsigned count);

// Waits until no other thread or process holds the lock, a file which must exist. OS_NO_FILE on failure.
OsFile os_lock_file(const char *path);
void os_unlock_file(OsFile lock);

// For a stream socket. These block, resume after signals, raise none, and fail if the other end has gone.
bool os_send(OsFile socket, Span head, Span body);
bool os_receive(OsFile socket, void *data, size_t size);
bool os_has_hung_up(OsFile socket);
