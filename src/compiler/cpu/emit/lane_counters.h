// Each of these does nothing unless the variant has COUNT_LANES and line tables.
#pragma once

#include "compiler/cpu/emit/emit.h"

// Adds room at the end of `local_bytes`, which private memory must follow directly.
void reserve_lane_counters(Unit *unit);
// At the start of a block, once its mask is known.
void count_lanes(const Emitter *e);
void describe_lane_counters(const Unit *unit);
