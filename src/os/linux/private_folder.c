#include "os/private_folder.h"

#include "util/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAME_BYTES = 64, BLOCK_BYTES = 4096, USE_RESOLUTION_SECONDS = 600 };

typedef struct {
    char name[NAME_BYTES];
    uint64_t bytes, used_ns;
} FolderEntry;

// An administrator's link may lead to the user's folder. Another user's could lead to any of them.
static bool is_another_s(const char *path) {
    struct stat status;
    if (lstat(path, &status) || (S_ISLNK(status.st_mode) && !status.st_uid && stat(path, &status))) return false;
    return status.st_uid != geteuid();
}

bool os_cache_folder(const char *name, char folder[OS_PATH_BYTES]) {
    const char *base = os_setting("XDG_CACHE_HOME"), *between = "";
    if (!base || base[0] != '/') {
        base = os_setting("HOME");
        between = ".cache/";
    }
    if (!base || base[0] != '/' || snprintf(folder, OS_PATH_BYTES, "%s/%s%s", base, between, name) >= OS_PATH_BYTES)
        return false;
    // On a shared volume, another user may have taken the usual name.
    return !is_another_s(folder) ||
           snprintf(folder, OS_PATH_BYTES, "%s/%s%s-%u", base, between, name, geteuid()) < OS_PATH_BYTES;
}

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// Gives a descriptor or -1. Where others can write to the parent, the name may be another folder's a moment later.
static int open_private_folder(const char *path) {
    struct stat status;
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || (!fstat(folder, &status) && is_private(&status) && !is_another_s(path))) return folder;
    close(folder);
    return -1;
}

bool os_folder_is_private(const char *path) {
    int folder = open_private_folder(path);
    return folder >= 0 && !close(folder);
}

bool os_read_private_file(const char *path, const char *name, uint64_t limit, Bytes *out) {
    struct stat status;
    int folder = open_private_folder(path);
    if (folder < 0) return false;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0) return false;
    bool sound = !fstat(file, &status) && S_ISREG(status.st_mode) && is_private(&status) &&
                 (uint64_t)status.st_size <= limit && os_read_exactly(file, status.st_size, out);
    // The time of modification stands for the last use, because many file systems keep no time of access.
    if (sound && time(NULL) - status.st_mtime > USE_RESOLUTION_SECONDS) futimens(file, NULL);
    close(file);
    return sound;
}

uint64_t os_stored_bytes(uint64_t size) { return ROUND_UP(size, BLOCK_BYTES); }

static int compare_use(const void *a, const void *b) {
    uint64_t first = ((const FolderEntry *)a)->used_ns, second = ((const FolderEntry *)b)->used_ns;
    return (first > second) - (first < second);
}

static FolderUsage list_entries(DIR *directory, OsNameFilter *is_own, Bytes *entries) {
    FolderUsage usage = {0};
    for (const struct dirent *item; (item = readdir(directory));) {
        struct stat status;
        if (strlen(item->d_name) >= NAME_BYTES || !is_own(item->d_name) ||
            fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        FolderEntry entry = {.bytes = os_stored_bytes(status.st_size),
                             .used_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec};
        memcpy(entry.name, item->d_name, strlen(item->d_name) + 1);
        bytes_append(entries, &entry, sizeof entry);
        usage.entries++;
        usage.bytes += entry.bytes;
    }
    return usage;
}

static FolderUsage trim_folder(DIR *directory, uint64_t limit, OsNameFilter *is_own) {
    Bytes list = {0};
    FolderUsage usage = list_entries(directory, is_own, &list);
    FolderEntry *entries = (FolderEntry *)list.data;
    size_t count = list.size / sizeof(FolderEntry);
    if (count && usage.bytes > limit) qsort(entries, count, sizeof(FolderEntry), compare_use);
    for (size_t i = 0; i < count && (usage.bytes > limit || !limit); i++) {
        if (unlinkat(dirfd(directory), entries[i].name, 0) && errno != ENOENT) continue;
        usage.entries--;
        usage.bytes -= entries[i].bytes;
    }
    bytes_free(&list);
    return usage;
}

FolderUsage os_trim_folder(const char *path, uint64_t limit, OsNameFilter *is_own) {
    DIR *directory = opendir(path);
    if (!directory) return (FolderUsage){0};
    FolderUsage usage = trim_folder(directory, limit, is_own);
    closedir(directory);
    return usage;
}

// Root is held to the permissions too, so that a process run through sudo leaves nothing in another's home.
static bool may_add_to(const struct stat *folder) {
    bool is_member = folder->st_gid == getegid() || group_member(folder->st_gid);
    return geteuid() || !folder->st_uid || (folder->st_mode & (is_member ? S_IWGRP | S_IWOTH : S_IWOTH));
}

static bool make_directory(char *path) {
    struct stat status;
    char *slash = strrchr(path, '/');
    if (!stat(path, &status)) return may_add_to(&status);
    if (errno != ENOENT || !slash) return false;
    *slash = 0;
    bool has_parent = slash == path || make_directory(path);
    *slash = '/';
    return has_parent && (!mkdir(path, S_IRWXU) || errno == EEXIST);
}

// Kubernetes makes all of a volume writable by its group at each mount. Nothing that the folder holds can then be
// trusted, so it is emptied before it is private again, and once more for what came in between.
static void reclaim_folder(const char *path, OsNameFilter *is_own) {
    struct stat status;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (folder < 0) return;
    DIR *directory =
        !fstat(folder, &status) && status.st_uid == geteuid() && !is_private(&status) ? fdopendir(folder) : NULL;
    if (!directory) {
        close(folder);
        return;
    }
    trim_folder(directory, 0, is_own);
    fchmod(folder, S_IRWXU);
    rewinddir(directory);
    trim_folder(directory, 0, is_own);
    closedir(directory);
}

static bool make_private_folder(const char *folder, OsNameFilter *is_own) {
    char path[OS_PATH_BYTES];
    if (os_folder_is_private(folder)) return true;
    reclaim_folder(folder, is_own);
    return memccpy(path, folder, 0, sizeof path) && make_directory(path) && os_folder_is_private(folder);
}

bool os_write_private_file(const char *folder, const char *name, Span head, Span body, OsNameFilter *is_own) {
    char path[OS_PATH_BYTES + NAME_BYTES], temporary[sizeof path];
    struct rlimit limit;
    // Writing past the process's limit would raise SIGXFSZ.
    if (getrlimit(RLIMIT_FSIZE, &limit) || head.size + body.size > limit.rlim_cur) return false;
    if (!make_private_folder(folder, is_own)) return false;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(temporary, sizeof temporary, "%s/%.*s" OS_TEMPORARY_SUFFIX, folder, (int)strcspn(name, "."), name);
    return os_replace_file(path, temporary, (Span[]){head, body}, 2);
}
