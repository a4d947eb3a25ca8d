// Paths, and the folders that they lead through. `errno` says why a call has failed.
#pragma once

#include "os/os.h"
#include "util/bytes.h"

#define OS_NULL_FILE "/dev/null"
#define OS_OUTPUT_FILE "/dev/stdout"

// The last part of a path.
const char *os_base_name(const char *path);

// The rest: its folder, which may be ".". The result may lie in `path`, which is changed.
char *os_folder_name(char *path);

// Each gives `path`, or NULL. All three are absolute.
char *os_working_directory(char path[OS_PATH_BYTES]);
char *os_resolve_path(const char *name, char path[OS_PATH_BYTES]); // without links
char *os_own_program(char path[OS_PATH_BYTES]);

typedef struct {
    bool exists, is_regular, is_folder;
    uint64_t size;
    uint64_t device, inode; // equal for two names of one file
} FileStatus;

FileStatus os_file_status(const char *path);

bool os_may_read(const char *path);
bool os_may_write(const char *path);

// `link` becomes another name for `target`.
bool os_make_link(const char *target, const char *link);

// Appends the names in a folder, in order, each with its NUL.
bool os_list_folder(const char *folder, Bytes *names);

// Only its owner can enter one that `is_private`. It fails with EEXIST if there is one already.
bool os_make_folder(const char *path, bool is_private);

// Makes a private one with a new name, where the user keeps temporary files, and gives its absolute path.
bool os_make_temporary_folder(char path[OS_PATH_BYTES]);

bool os_enter_folder(const char *path);

// With all that it holds.
void os_remove_folder(const char *path);
