// A helper process that the host application never sees, and the channel to it.
#pragma once

#include "os/file.h"

// The parent of a server whose host adopts orphans. A zeroed one is absent.
typedef struct {
    int process;
    void *stack_top;
} Keeper;

// Our end of a socket. The host may close any descriptor and reuse its number, so this records which one it was.
typedef struct {
    OsFile descriptor;
    uint64_t device, inode;
    Keeper keeper;
} Channel;

// Starts a program with the other end of a new channel as its standard input, and gives 0 or an error number.
// It is no child of this process, so the host's `wait` and SIGCHLD never meet it, nor do signals from the terminal.
int os_start_server(const char *path, const char *argument, Channel *channel);

bool os_channel_is_open(const Channel *channel);
// Also collects the keeper, so it is due even if the host has closed the descriptor.
void os_channel_close(const Channel *channel);

// False if nothing arrives in time. A hang-up counts as an arrival.
bool os_channel_wait(const Channel *channel, uint64_t timeout_ns);
