// Tells profilers and debuggers about loaded code.
#pragma once

#include "abi/profiler.h"
#include "util/bytes.h"

typedef struct DebugEntry DebugEntry;

// NULL until a layer gives one to clSetProfilerWEFT.
extern _Atomic(const Profiler *) active_profiler;
SetProfiler clSetProfilerWEFT;

// Takes over `file`, an ELF object whose section headers hold their addresses. The result may be NULL.
DebugEntry *report_to_debugger(Bytes file);
void withdraw_from_debugger(DebugEntry *entry);
