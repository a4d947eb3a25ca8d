#include "util/cache_files.h"

#include "util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TEMPORARY_SUFFIX ".XXXXXX"

enum {
    DEFAULT_MEGABYTES = 512,
    NAME_LENGTH = 2 * sizeof(CacheKey),
    NAME_SIZE = NAME_LENGTH + sizeof TEMPORARY_SUFFIX,
    BLOCK_BYTES = 4096,
    USE_RESOLUTION_SECONDS = 600,
    TRIMS_PER_FILL = 32,
};

typedef struct {
    char magic[8];
    CacheKey key;
    uint64_t checksum;
} Header;

typedef struct {
    char name[NAME_SIZE];
    uint64_t bytes, used_ns;
} Entry;

typedef struct {
    char text[PATH_MAX + NAME_SIZE];
} EntryPath;

static uint64_t limit_from_environment(void) {
    const char *text = secure_getenv("WEFT_CACHE_MB");
    char *end = NULL;
    uint64_t megabytes = text ? strtoull(text, &end, 10) : 0;
    return (text && end != text && !*end && megabytes <= UINT32_MAX ? megabytes : DEFAULT_MEGABYTES) << 20;
}

// An administrator's link may lead to the user's folder. Another user's could lead to any of them.
static bool is_another_s(const char *path) {
    struct stat status;
    if (lstat(path, &status) || (S_ISLNK(status.st_mode) && !status.st_uid && stat(path, &status))) return false;
    return status.st_uid != geteuid();
}

bool cache_locate(Cache *cache) {
    const char *base = secure_getenv("XDG_CACHE_HOME"), *folder = "weft";
    if (!base || base[0] != '/') {
        base = secure_getenv("HOME");
        folder = ".cache/weft";
    }
    cache->limit = limit_from_environment();
    if (!base || base[0] != '/' || snprintf(cache->directory, PATH_MAX, "%s/%s", base, folder) >= PATH_MAX)
        return false;
    // On a shared volume, another user may have taken the usual name.
    return !is_another_s(cache->directory) ||
           snprintf(cache->directory, PATH_MAX, "%s/%s-%u", base, folder, geteuid()) < PATH_MAX;
}

CacheKey cache_key(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (CacheKey){{hash.high64, hash.low64}};
}

static void entry_path(EntryPath *path, const Cache *cache, CacheKey key, const char *suffix) {
    snprintf(path->text, sizeof path->text, "%s/%016" PRIx64 "%016" PRIx64 "%s", cache->directory, key.words[0],
             key.words[1], suffix);
}

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// Gives a descriptor or -1. Where others can write to the parent, the name may be another folder's a moment later.
static int open_private_folder(const Cache *cache) {
    struct stat status;
    int folder = open(cache->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || (!fstat(folder, &status) && is_private(&status) && !is_another_s(cache->directory)))
        return folder;
    close(folder);
    return -1;
}

bool cache_is_private(const Cache *cache) {
    int folder = open_private_folder(cache);
    return folder >= 0 && !close(folder);
}

static Header header_of(CacheKey key, const void *contents, size_t size) {
    Header header = {.key = key, .checksum = XXH3_64bits(contents, size)};
    memcpy(header.magic, CACHE_MAGIC, sizeof header.magic);
    return header;
}

bool cache_unwrap(Bytes *file, CacheKey key) {
    if (file->size < sizeof(Header)) return false;
    size_t size = file->size - sizeof(Header);
    Header header = header_of(key, file->data + sizeof header, size);
    if (memcmp(file->data, &header, sizeof header) != 0) return false;
    memmove(file->data, file->data + sizeof header, size + 1);
    file->size = size;
    return true;
}

bool cache_read(const Cache *cache, CacheKey key, Bytes *contents) {
    EntryPath path;
    struct stat status;
    entry_path(&path, cache, key, "");
    int folder = open_private_folder(cache);
    if (folder < 0) return false;
    int file = openat(folder, strrchr(path.text, '/') + 1, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0) return false;
    contents->size = 0;
    bool sound = !fstat(file, &status) && S_ISREG(status.st_mode) && is_private(&status) &&
                 (uint64_t)status.st_size <= cache->limit && file_read_exactly(file, status.st_size, contents) &&
                 cache_unwrap(contents, key);
    // The time of modification stands for the last use, because many file systems keep no time of access.
    if (sound && time(NULL) - status.st_mtime > USE_RESOLUTION_SECONDS) futimens(file, NULL);
    close(file);
    return sound;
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

static CacheUsage trim_folder(DIR *directory, uint64_t limit);

// Kubernetes makes all of a volume writable by its group at each mount. Nothing that the folder holds can then be
// trusted, so it is emptied before it is private again, and once more for what came in between.
static void reclaim_folder(const Cache *cache) {
    struct stat status;
    int folder = open(cache->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (folder < 0) return;
    DIR *directory =
        !fstat(folder, &status) && status.st_uid == geteuid() && !is_private(&status) ? fdopendir(folder) : NULL;
    if (!directory) {
        close(folder);
        return;
    }
    trim_folder(directory, 0);
    fchmod(folder, S_IRWXU);
    rewinddir(directory);
    trim_folder(directory, 0);
    closedir(directory);
}

// Writing past the process's limit would raise SIGXFSZ.
static bool may_write(const Cache *cache, size_t size) {
    struct rlimit limit;
    if (size > cache->limit / 2 || getrlimit(RLIMIT_FSIZE, &limit) || size > limit.rlim_cur) return false;
    if (cache_is_private(cache)) return true;
    Cache copy = *cache;
    reclaim_folder(cache);
    return make_directory(copy.directory) && cache_is_private(cache);
}

static uint64_t whole_blocks(uint64_t size) { return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES; }

static bool write_file(const Cache *cache, CacheKey key, const char *path, const Header *header, const void *contents,
                       size_t size) {
    EntryPath temporary;
    if (!may_write(cache, sizeof *header + size)) return false;
    entry_path(&temporary, cache, key, TEMPORARY_SUFFIX);
    int file = mkostemp(temporary.text, O_CLOEXEC);
    if (file < 0) return false;
    bool written = (!header || file_write_all(file, header, sizeof *header)) && file_write_all(file, contents, size);
    written = !close(file) && written && !rename(temporary.text, path);
    if (!written) unlink(temporary.text);
    return written;
}

void cache_source_path(const Cache *cache, const char *text, size_t size, char path[PATH_MAX]) {
    EntryPath entry;
    entry_path(&entry, cache, cache_key(text, strnlen(text, size)), ".opencl");
    *(char *)mempcpy(path, entry.text, strnlen(entry.text, PATH_MAX - 1)) = 0;
}

bool cache_write_source(const Cache *cache, const char *text, size_t size, char path[PATH_MAX]) {
    cache_source_path(cache, text, size, path);
    if (cache_is_private(cache) && !access(path, R_OK)) return true;
    return write_file(cache, cache_key(text, size), path, NULL, text, size);
}

bool cache_write(const Cache *cache, CacheKey key, const void *contents, size_t size) {
    EntryPath path;
    Header header = header_of(key, contents, size);
    entry_path(&path, cache, key, "");
    bool written = write_file(cache, key, path.text, &header, contents, size);

    // Keys are random, so processes share the trimming, in proportion to what they write, without any shared state.
    uint64_t interval = cache->limit / TRIMS_PER_FILL;
    if (written && key.words[1] % (interval + 1) < whole_blocks(sizeof header + size))
        cache_trim(cache, cache->limit - 4 * interval);
    return written;
}

// This includes the temporary file of a process that was killed.
static bool is_entry_name(const char *name) {
    size_t length = strlen(name);
    return strspn(name, "0123456789abcdef") == NAME_LENGTH &&
           (length == NAME_LENGTH || (length == NAME_SIZE - 1 && name[NAME_LENGTH] == '.'));
}

static int compare_use(const void *a, const void *b) {
    uint64_t first = ((const Entry *)a)->used_ns, second = ((const Entry *)b)->used_ns;
    return (first > second) - (first < second);
}

static CacheUsage list_entries(DIR *directory, Bytes *entries) {
    CacheUsage usage = {0};
    for (const struct dirent *item; (item = readdir(directory));) {
        struct stat status;
        if (!is_entry_name(item->d_name) || fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        Entry entry = {.bytes = whole_blocks(status.st_size),
                       .used_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec};
        memcpy(entry.name, item->d_name, strlen(item->d_name) + 1);
        bytes_append(entries, &entry, sizeof entry);
        usage.entries++;
        usage.bytes += entry.bytes;
    }
    return usage;
}

static CacheUsage trim_folder(DIR *directory, uint64_t limit) {
    Bytes list = {0};
    CacheUsage usage = list_entries(directory, &list);
    Entry *entries = (Entry *)list.data;
    size_t count = list.size / sizeof(Entry);
    if (count && usage.bytes > limit) qsort(entries, count, sizeof(Entry), compare_use);
    for (size_t i = 0; i < count && (usage.bytes > limit || !limit); i++) {
        if (unlinkat(dirfd(directory), entries[i].name, 0) && errno != ENOENT) continue;
        usage.entries--;
        usage.bytes -= entries[i].bytes;
    }
    bytes_free(&list);
    return usage;
}

CacheUsage cache_trim(const Cache *cache, uint64_t limit) {
    DIR *directory = opendir(cache->directory);
    if (!directory) return (CacheUsage){0};
    CacheUsage usage = trim_folder(directory, limit);
    closedir(directory);
    return usage;
}
