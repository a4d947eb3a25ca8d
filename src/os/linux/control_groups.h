// The limits that control groups, of either version, put on a process.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *membership; // the file that names the process's groups
    const char *mount;
} ControlGroups;

#define OWN_CONTROL_GROUPS ((ControlGroups){"/proc/self/cgroup", "/sys/fs/cgroup"})

// The tightest limit of the group and its ancestors, or UINT64_MAX. A share of a CPU counts as a whole one.
uint64_t os_cpu_limit(ControlGroups groups);
uint64_t os_memory_limit(ControlGroups groups);

// Reads one of the system's small text files. It leaves `text` empty if there is none.
bool os_read_setting(char *text, size_t size, const char *path_format, ...) __attribute__((format(printf, 3, 4)));
