// The library's view of the disk cache. A thread writes entries, and whatever it has not written by exit is written
// then.
#pragma once

#include "abi/cache_files.h"
#include "abi/wire.h"

// Replaces `contents` with those of the entry.
bool cache_get(CacheKey key, Bytes *contents);

// It may do nothing.
void cache_put(CacheKey key, Span contents);
