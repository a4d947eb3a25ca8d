// The built-in library as the compiler embeds it: an index, then one module of bitcode for each function.
#pragma once

#include <stdint.h>

// Offsets count from the start of the archive.
typedef struct {
    uint32_t symbol, bitcode, size;
} ArchiveEntry;

typedef struct {
    uint32_t count;
    ArchiveEntry entries[]; // sorted by symbol
} Archive;

extern const Archive builtin_archive;
