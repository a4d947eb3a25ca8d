// The calls that depend on the operating system: the compiler's process and file.
#pragma once

#include "util/bytes.h"

#include <limits.h>
#include <stdint.h>

// The parent of a server whose host adopts orphans. A zeroed one is absent.
typedef struct {
    int process;
    void *stack_top;
} Keeper;

// Our end of a socket. The host may close any descriptor and reuse its number, so this records which one it was.
typedef struct {
    int descriptor;
    uint64_t device, inode;
    Keeper keeper;
} Channel;

// The absolute path of a file in the folder of this library.
bool os_path_beside_library(const char *name, char path[PATH_MAX]);

// Starts a program with the other end of a new channel as its standard input, and gives 0 or an errno value.
// It is no child of this process, so the host's `wait` and SIGCHLD never meet it, nor do signals from the terminal.
int os_start_server(const char *path, const char *argument, Channel *channel);

bool os_channel_is_open(const Channel *channel);
// Also collects the keeper, so it is due even if the host has closed the descriptor.
void os_channel_close(const Channel *channel);

// False if nothing arrives in time. A hang-up counts as an arrival.
bool os_channel_wait(const Channel *channel, uint64_t timeout_ns);

// Appends the first `size` bytes of a file.
bool os_read_file_head(const char *path, size_t size, Bytes *out);
