#include "code/cache.h"

#include "os/fork.h"
#include "os/lock.h"
#include "os/thread.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

// Past this, entries are dropped, so that a slow disk cannot make the process grow.
enum { MAX_PENDING_BYTES = 128 << 20 };

typedef struct Write {
    struct Write *next;
    CacheKey key;
    size_t size;
    char contents[];
} Write;

static Cache cache;
static OsOnce located;

// An entry stays in the list until it is on disk, so that this process finds it all the while.
static struct Pending {
    Write *first, *last;
    size_t bytes;
    atomic_uint has_writer;
    bool is_exiting;
} pending;

FORK_SAFE_LOCK(lock, pending = (struct Pending){0})

static void locate(void) {
    if (!cache_locate(&cache)) cache.limit = 0;
}

static bool is_enabled(void) {
    os_once(&located, locate);
    return cache.limit;
}

static void *write_pending(void *unused) {
    lock_take();
    for (Write *entry; (entry = pending.first);) {
        lock_give();
        if (!cache_write(&cache, entry->key, entry->contents, entry->size))
            log_note("an entry could not be stored in %s", cache.directory);
        lock_take();
        pending.first = entry->next;
        pending.bytes -= entry->size;
        free(entry);
    }
    pending.has_writer = false;
    if (pending.is_exiting) os_wake_all(&pending.has_writer);
    lock_give();
    return unused;
}

// The wait is bounded, because a dead network mount must not keep the process from ending.
__attribute__((destructor)) static void finish_writing(void) {
    const uint64_t patience_ns = UINT64_C(5000000000);
    lock_take();
    pending.is_exiting = true;
    lock_give();
    while (pending.has_writer && os_sleep_on(&pending.has_writer, true, patience_ns)) continue;
}

bool cache_get(CacheKey key, Bytes *contents) {
    if (!is_enabled()) return false;
    const Write *newest = NULL;
    lock_take();
    for (const Write *entry = pending.first; entry; entry = entry->next)
        if (!memcmp(&entry->key, &key, sizeof key)) newest = entry;
    contents->size = 0;
    if (newest) bytes_append(contents, newest->contents, newest->size);
    lock_give();
    return newest ? !contents->failed : cache_read(&cache, key, contents);
}

void cache_put(CacheKey key, Span contents) {
    Write *entry = is_enabled() ? malloc(sizeof *entry + contents.size) : NULL;
    if (!entry) return;
    *entry = (Write){.key = key, .size = contents.size};
    if (contents.size) memcpy(entry->contents, contents.data, contents.size);
    bool writes_here = false;
    lock_take();
    if (pending.bytes > MAX_PENDING_BYTES) {
        free(entry);
    } else {
        *(pending.first ? &pending.last->next : &pending.first) = entry;
        pending.last = entry;
        pending.bytes += entry->size;
        if (!atomic_exchange(&pending.has_writer, true))
            writes_here = pending.is_exiting || !os_start_thread("weft-cache", write_pending, NULL);
    }
    lock_give();
    if (writes_here) write_pending(NULL);
}
