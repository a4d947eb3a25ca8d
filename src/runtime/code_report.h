// Tells profilers and debuggers about loaded code.
#pragma once

#include "util/bytes.h"

typedef struct DebugEntry DebugEntry;

// Does nothing unless WEFT_PERF is `map` or `jitdump`.
void report_to_perf(const char *name, const void *code, size_t size);

// Takes over `file`, an ELF object whose section headers hold their addresses. The result may be NULL.
DebugEntry *report_to_debugger(Bytes file);
void withdraw_from_debugger(DebugEntry *entry);
