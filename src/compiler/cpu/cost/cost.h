// The cost model.
#pragma once

#include "compiler/analysis/cfg.h"
#include "compiler/ir/unit.h"

// The cycles that a work-item takes in a gang of this form, up to a factor that is the same for all forms.
double estimate_cost(Unit *unit, const Cfg *cfg, GangForm form);
