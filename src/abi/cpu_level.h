// The instruction levels that kernels are compiled for.
#pragma once

#include <string.h>

typedef enum {
    CPU_SSE42,  // x86-64-v2
    CPU_AVX2,   // x86-64-v3
    CPU_AVX512, // x86-64-v4
    CPU_LEVEL_COUNT
} CpuLevel;

static inline unsigned cpu_vector_bytes(CpuLevel level) { return 16u << level; }

// As `WEFT_CPU` spells it.
static inline const char *cpu_level_name(CpuLevel level) {
    static const char *const names[CPU_LEVEL_COUNT] = {"sse4.2", "avx2", "avx512"};
    return names[level];
}

// CPU_LEVEL_COUNT if there is none of that name.
static inline CpuLevel cpu_level_named(const char *name) {
    CpuLevel level = 0;
    while (level < CPU_LEVEL_COUNT && strcmp(name, cpu_level_name(level)) != 0) level++;
    return level;
}
