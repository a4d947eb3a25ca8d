// Tells profilers and debuggers about loaded code.
#pragma once

#include "util/bytes.h"

typedef struct DebugEntry DebugEntry;

// Takes over `file`, an ELF object whose section headers hold their addresses. The result may be NULL.
DebugEntry *report_to_debugger(Bytes file);
void withdraw_from_debugger(DebugEntry *entry);
