// The vectoriser: it runs the item function for a gang of work-items at once. docs/architecture.md has the model.
#pragma once

#include "compiler/analysis/cfg.h"
#include "compiler/unit.h"

// Finds the buffers that can have a tally.
bool plan_tallies(Unit *unit);
// Chooses the gang's size and shape.
bool choose_gang(Unit *unit);
// Builds the entry point from the regions, and deletes them.
bool vectorise(Unit *unit);

// The cycles that a work-item takes in a gang of this form, up to a factor that is the same for all forms.
double estimate_cost(Unit *unit, const Cfg *cfg, GangForm form);
