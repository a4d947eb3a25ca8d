// Stores that go around the caches, at the widest vectors of an instruction level.
#pragma once

#include "runtime/cpu.h"

// Writes `count` whole cache lines. Line i is read from `from` at `(i & wrap) * CACHE_LINE_BYTES`, at any alignment.
void cpu_stream_lines(CpuLevel level, char *to, const char *from, size_t count, size_t wrap);

// Orders the thread's streamed stores before its later ones.
static inline void cpu_stream_fence(void) { _mm_sfence(); }
