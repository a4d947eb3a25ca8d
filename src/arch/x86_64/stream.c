#include "arch/x86_64/stream.h"

#include <string.h>

typedef long long Line __attribute__((vector_size(CACHE_LINE_BYTES), aligned(CACHE_LINE_BYTES), may_alias));

__attribute__((always_inline)) static inline void stream_line(char *to, const char *from, size_t index, size_t wrap) {
    Line line;
    memcpy(&line, from + (index & wrap) * sizeof line, sizeof line);
    __builtin_nontemporal_store(line, (Line *)to + index);
}

// One run of addresses does not keep the memory busy, so the two halves advance together.
#define DEFINE_STREAM(name, features)                                                                                  \
    __attribute__((target(features), min_vector_width(CACHE_LINE_BYTES * 8))) void name(char *to, const char *from,    \
                                                                                        size_t count, size_t wrap) {   \
        size_t half = count / 2;                                                                                       \
        for (size_t i = 0; i < half; i++) {                                                                            \
            stream_line(to, from, i, wrap);                                                                            \
            stream_line(to, from, half + i, wrap);                                                                     \
        }                                                                                                              \
        if (count % 2) stream_line(to, from, count - 1, wrap);                                                         \
    }

DEFINE_STREAM(stream_lines_sse42, "sse4.2")
DEFINE_STREAM(stream_lines_avx2, "avx2")
DEFINE_STREAM(stream_lines_avx512, "avx512f")
