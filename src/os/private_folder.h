// A folder of files that only this user can have written, so that code may be loaded from it. No call keeps it open.
#pragma once

#include "os/file.h"

// Whether a file of that name is the caller's to count and to remove.
typedef bool OsNameFilter(const char *name);

typedef struct {
    uint64_t entries, bytes;
} FolderUsage;

// Where the user's caches of this name belong. False if the environment does not say.
bool os_cache_folder(const char *name, char folder[OS_PATH_BYTES]);

// Whether it exists, is this user's, and can be written by nobody else.
bool os_folder_is_private(const char *folder);

// Appends a file of at most `limit` bytes, if both it and the folder are private. That counts as a use.
bool os_read_private_file(const char *folder, const char *name, uint64_t limit, Bytes *out);

// Makes the folder, or empties it and makes it private, if need be. A reader sees all of the file or none: meanwhile it
// has the name up to the first dot, and then an OS_TEMPORARY_SUFFIX.
bool os_write_private_file(const char *folder, const char *name, Span head, Span body, OsNameFilter *is_own);

// What a file of that size takes on a disk.
uint64_t os_stored_bytes(uint64_t size);

// Removes the files that were used longest ago until at most `limit` bytes are left, and returns what is left.
FolderUsage os_trim_folder(const char *folder, uint64_t limit, OsNameFilter *is_own);
