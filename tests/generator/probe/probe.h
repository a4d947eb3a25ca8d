// What a probe may add to probe/simulator.c, which has a plain version of each.
#pragma once

#include "compiler/driver/codegen.h"

// Stands in for `emit_code`, which it may call under this name.
bool emit_in_probe(Unit *unit);
__typeof__(emit_code) __real_emit_code; // NOLINT(bugprone-reserved-identifier)

// These come before and after each compilation of a kernel.
void start_watching(void);
void watch_code(const Code *code);
