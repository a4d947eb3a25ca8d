// Recognises lock-free retries by what they do, whatever their spelling.
#pragma once

#include "compiler/analysis/cfg.h"

// Whether the loop ends within a few iterations, from any state, if no other work-item touches memory meanwhile: it is
// obstruction-free. Needs simple loops without switches.
bool is_retry(const Ir *ir, const Cfg *cfg, const Loop *loop);
