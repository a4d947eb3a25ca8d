// The files of the disk cache, for the library and for `weft cache`. No call keeps a descriptor open.
//
// An entry is one file, named by its key in hexadecimal. It holds CACHE_MAGIC, the key, the 64-bit XXH3 of the
// contents, and the contents. It is written under another name and then renamed, so a reader sees all of it or none.
#pragma once

#include "os/private_folder.h"

#define CACHE_MAGIC "WEFTC\0\0\1"

typedef struct {
    uint64_t words[2];
} CacheKey;

typedef struct {
    char directory[OS_PATH_BYTES];
    uint64_t limit; // in bytes
} Cache;

// Fills `cache` from the environment. False if it names no directory. A limit of 0 turns the cache off.
bool cache_locate(Cache *cache);

CacheKey cache_key(const void *data, size_t size);

// Whether the directory exists, is this user's, and can be written by nobody else. If not, it is not read.
bool cache_is_private(const Cache *cache);

// Replaces `contents` with those of a sound entry.
bool cache_read(const Cache *cache, CacheKey key, Bytes *contents);

// Makes the directory, or empties it and makes it private, if need be, and now and then trims it.
bool cache_write(const Cache *cache, CacheKey key, const void *contents, size_t size);

// Keeps source as a plain file for debuggers to read, and gives its path. It is removed as entries are.
bool cache_write_source(const Cache *cache, const char *text, size_t size, char path[OS_PATH_BYTES]);
void cache_source_path(const Cache *cache, const char *text, size_t size, char path[OS_PATH_BYTES]);

// Removes the entries that were used longest ago until at most `limit` bytes are left, and returns what is left.
// A limit of 0 clears the cache, and UINT64_MAX only measures it. Other files are neither counted nor removed.
FolderUsage cache_trim(const Cache *cache, uint64_t limit);

// Reduces `file`, the bytes of an entry, to its contents. False if it is damaged or has another key.
bool cache_unwrap(Bytes *file, CacheKey key);
