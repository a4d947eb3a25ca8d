// The source line of each instruction of a loaded kernel.
#pragma once

#include "abi/wire.h"
#include "util/arena.h"

#include <stdbool.h>

typedef struct {
    const char *file; // NULL if it is not known
    uint32_t line;
} SourcePlace;

typedef struct {
    uint64_t begin, end;
    SourcePlace place;
} LineRange;

typedef LIST(LineRange) LineTable;

// `elf` is a relocatable object from Weft's compiler, aligned to 8 bytes, whose section headers hold their addresses.
bool object_contains(Span elf, uint64_t address);
// Its data is NULL if there is no such section.
Span object_section(Span elf, const char *name);
LineTable read_line_table(Span elf);
SourcePlace place_at(const LineTable *table, uint64_t address);
