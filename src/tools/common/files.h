// Files and folders. A function with no way to report failure ends the command with a message.
#pragma once

#include "os/file.h"
#include "tools/common/tool.h"

// A NUL follows the data. On failure the data is NULL, and `errno` says why.
Span try_read_file(const char *path);
Span read_file(const char *path);
// "-" is standard output.
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);
void write_file(const char *path, Span contents);
const char *folder_of(const char *path);
bool same_file(const char *a, const char *b);

// The paths of the entries whose names end in `suffix`, sorted and followed by NULL. NULL if there is no such folder.
const char **list_folder(const char *folder, const char *suffix);

void make_folders(const char *path);
// Makes a folder that only its owner can enter, or takes one that is empty.
void make_private_folder(const char *path);
void enter_folder(const char *path);

// For a program that may change its working folder.
const char *absolute_path(const char *path);
// A private folder, which is removed at exit.
const char *temporary_folder(void);

// The absolute path of a file of this installation, given relative to its root, such as "lib/weft/libweft.so".
const char *installed_path(const char *relative);

// Writes a file that only its owner can read. It has UNFINISHED_SUFFIX until it is whole. This one is safe in any
// thread and never ends the process, so the layer may use it. `errno` says why it failed.
#define UNFINISHED_SUFFIX ".part"
bool replace_private_file(const char *path, const Span *pieces, unsigned count);
