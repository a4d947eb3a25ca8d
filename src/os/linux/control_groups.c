#include "os/linux/control_groups.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NUMBER_BYTES = 64 };

typedef uint64_t LimitReader(const char *folder, bool unified);

bool os_read_setting(char *text, size_t size, const char *path_format, ...) {
    char path[PATH_MAX];
    va_list args;
    va_start(args, path_format);
    vsnprintf(path, sizeof path, path_format, args);
    va_end(args);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static uint64_t read_cpu_limit(const char *folder, bool unified) {
    char text[NUMBER_BYTES], *rest;
    os_read_setting(text, sizeof text, "%s/%s", folder, unified ? "cpu.max" : "cpu.cfs_quota_us");
    long long quota = strtoll(text, &rest, 10);
    if (quota <= 0) return UINT64_MAX;
    if (!unified) os_read_setting(text, sizeof text, "%s/cpu.cfs_period_us", folder);
    long long period = strtoll(unified ? rest : text, NULL, 10);
    return period > 0 ? (uint64_t)((quota + period - 1) / period) : UINT64_MAX;
}

static uint64_t read_memory_limit(const char *folder, bool unified) {
    char text[NUMBER_BYTES];
    os_read_setting(text, sizeof text, "%s/%s", folder, unified ? "memory.max" : "memory.limit_in_bytes");
    uint64_t bytes = strtoull(text, NULL, 10);
    return bytes ? bytes : UINT64_MAX;
}

static bool lists_controller(char *controllers, const char *wanted) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (!strcmp(name, wanted)) return true;
    return false;
}

// Lines read "id:controllers:path". A hierarchy of version 1 that has the controller overrides the unified one.
static const char *find_group(char *lines, const char *controller, bool *unified) {
    const char *found = "";
    *unified = true;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line) continue;
        if (!*controllers) found = line;
        if (lists_controller(controllers, controller)) {
            *unified = false;
            return line;
        }
    }
    return found;
}

// A container may see only its own group, at the root of the mount, which the walk upwards also reaches.
static uint64_t tightest_limit(ControlGroups groups, const char *controller, LimitReader *read_limit) {
    char lines[4096], folder[PATH_MAX];
    bool unified;
    os_read_setting(lines, sizeof lines, "%s", groups.membership);
    const char *group = find_group(lines, controller, &unified);
    int root = snprintf(folder, sizeof folder, "%s/%s", groups.mount, unified ? "" : controller);
    snprintf(folder + root, sizeof folder - root, "%s", strcmp(group, "/") != 0 ? group : "");
    for (uint64_t tightest = UINT64_MAX;;) {
        uint64_t limit = read_limit(folder, unified);
        if (limit < tightest) tightest = limit;
        char *slash = strrchr(folder + root, '/');
        if (!slash) return tightest;
        *slash = '\0';
    }
}

uint64_t os_cpu_limit(ControlGroups groups) { return tightest_limit(groups, "cpu", read_cpu_limit); }

uint64_t os_memory_limit(ControlGroups groups) { return tightest_limit(groups, "memory", read_memory_limit); }
