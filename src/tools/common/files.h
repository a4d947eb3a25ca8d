// Files and folders. A function with no way to report failure ends the command with a message.
#pragma once

#include "abi/wire.h"
#include "tools/common/tool.h"

// A NUL follows the data. On failure the data is NULL, and `errno` says why.
Span try_read_file(const char *path);
Span read_file(const char *path);
// "-" is standard output.
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);
void write_file(const char *path, Span contents);
bool same_file(const char *a, const char *b);

// The paths of the entries whose names end in `suffix`, sorted and followed by NULL. NULL if there is no such folder.
const char **list_folder(const char *folder, const char *suffix);
void make_folders(const char *path);
// A private folder for plain files, which is removed at exit.
const char *temporary_folder(void);

// The absolute path of a file of this installation, given relative to its root, such as "lib/weft/libweft.so".
const char *installed_path(const char *relative);
