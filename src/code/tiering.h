// Decides which variants of tier 2 a kernel's run time repays.
#pragma once

#include "code/variants.h"

// Takes note that a launch took, or is about to take, `ns` on one core. It never waits.
void tiering_observe(KernelCode *code, const LaunchFacts *facts, const Choice *choice, uint64_t ns);

// Whether a variant of tier 2 is on its way.
bool tiering_is_compiling(const KernelCode *code);
