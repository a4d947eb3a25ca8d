#include "abi/cache_files.h"

#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SOURCE_SUFFIX ".opencl"

enum {
    DEFAULT_MEGABYTES = 512,
    NAME_LENGTH = 2 * sizeof(CacheKey),
    NAME_SIZE = NAME_LENGTH + sizeof OS_TEMPORARY_SUFFIX,
    TRIMS_PER_FILL = 32,
};

typedef struct {
    char magic[8];
    CacheKey key;
    uint64_t checksum;
} EntryHeader;

typedef struct {
    char text[NAME_SIZE];
} EntryName;

static uint64_t limit_from_environment(void) {
    const char *text = os_setting("WEFT_CACHE_MB");
    char *end = NULL;
    uint64_t megabytes = text ? strtoull(text, &end, 10) : 0;
    return (text && end != text && !*end && megabytes <= UINT32_MAX ? megabytes : DEFAULT_MEGABYTES) << 20;
}

bool cache_locate(Cache *cache) {
    cache->limit = limit_from_environment();
    return os_cache_folder("weft", cache->directory);
}

CacheKey cache_key(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (CacheKey){{hash.high64, hash.low64}};
}

static EntryName entry_name(CacheKey key, const char *suffix) {
    EntryName name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64 "%s", key.words[0], key.words[1], suffix);
    return name;
}

// This includes source, and the temporary file of a process that was killed.
static bool is_entry_name(const char *name) {
    size_t length = strlen(name);
    return strspn(name, "0123456789abcdef") == NAME_LENGTH &&
           (length == NAME_LENGTH || (length == NAME_SIZE - 1 && name[NAME_LENGTH] == '.'));
}

bool cache_is_private(const Cache *cache) { return os_folder_is_private(cache->directory); }

FolderUsage cache_trim(const Cache *cache, uint64_t limit) {
    return os_trim_folder(cache->directory, limit, is_entry_name);
}

static EntryHeader header_of(CacheKey key, const void *contents, size_t size) {
    EntryHeader header = {.key = key, .checksum = XXH3_64bits(contents, size)};
    memcpy(header.magic, CACHE_MAGIC, sizeof header.magic);
    return header;
}

bool cache_unwrap(Bytes *file, CacheKey key) {
    if (file->size < sizeof(EntryHeader)) return false;
    size_t size = file->size - sizeof(EntryHeader);
    EntryHeader header = header_of(key, file->data + sizeof header, size);
    if (memcmp(file->data, &header, sizeof header) != 0) return false;
    memmove(file->data, file->data + sizeof header, size + 1);
    file->size = size;
    return true;
}

bool cache_read(const Cache *cache, CacheKey key, Bytes *contents) {
    contents->size = 0;
    return os_read_private_file(cache->directory, entry_name(key, "").text, cache->limit, contents) &&
           cache_unwrap(contents, key);
}

static bool write_file(const Cache *cache, EntryName name, Span head, Span body) {
    return head.size + body.size <= cache->limit / 2 &&
           os_write_private_file(cache->directory, name.text, head, body, is_entry_name);
}

static EntryName source_name(const char *text, size_t size) {

    return entry_name(cache_key(text, bounded_length(text, size)), SOURCE_SUFFIX);
}

void cache_source_path(const Cache *cache, const char *text, size_t size, char path[OS_PATH_BYTES]) {
    snprintf(path, OS_PATH_BYTES, "%s/%s", cache->directory, source_name(text, size).text);
}

bool cache_write_source(const Cache *cache, const char *text, size_t size, char path[OS_PATH_BYTES]) {
    cache_source_path(cache, text, size, path);
    if (cache_is_private(cache) && os_file_status(path).is_regular) return true;
    return write_file(cache, source_name(text, size), (Span){0}, (Span){text, size});
}

bool cache_write(const Cache *cache, CacheKey key, const void *contents, size_t size) {
    EntryHeader header = header_of(key, contents, size);
    bool written =
        write_file(cache, entry_name(key, ""), (Span){(const char *)&header, sizeof header}, (Span){contents, size});
    // Keys are random, so processes share the trimming, in proportion to what they write, without any shared state.
    uint64_t interval = cache->limit / TRIMS_PER_FILL;
    if (written && key.words[1] % (interval + 1) < os_stored_bytes(sizeof header + size))
        cache_trim(cache, cache->limit - 4 * interval);
    return written;
}
