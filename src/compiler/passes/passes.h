// The passes on scalar code, in the order in which they run. Each file opens with its contract.
#pragma once

#include "compiler/analysis/cfg.h"
#include "compiler/unit.h"

bool isolate_kernel(Unit *unit);
bool define_integer_operations(Unit *unit);
bool guard_conversions(Unit *unit);
bool promote_variables(Unit *unit);
bool mark_nans(Unit *unit);
bool settle_arithmetic(Unit *unit);
bool build_item(Unit *unit);
bool settle_address_spaces(Unit *unit);
bool define_extrema(Unit *unit);
bool sink_nans(Unit *unit);
bool record_effects(Unit *unit);
bool find_waiting(Unit *unit);
bool fold_known_arguments(Unit *unit);
bool lower_ids(Unit *unit);
bool optimise_item(Unit *unit);
bool commit_conversions(Unit *unit);
bool lower_nans(Unit *unit);
bool scalarise(Unit *unit);
bool split_planes(Unit *unit);
bool pool_variables(Unit *unit);
bool lower_addresses(Unit *unit);
bool merge_narrow_accesses(Unit *unit);
bool normalise_control(Unit *unit);
bool find_length(Unit *unit);

bool unroll_walks(Unit *unit);
bool split_regions(Unit *unit);

// Used by the passes above.
bool is_nan_marker(Value value);
bool inline_calls(Unit *unit);
void relax_volatile_variables(Unit *unit);
bool expand_memory_intrinsics(Unit *unit);
// The value of a load from the argument block, if the variant knows it.
Value known_argument(const Unit *unit, Value load);
void pin_shuffled_values(Unit *unit);
void pin_chosen_loads(Unit *unit);
void remove_pins(Unit *unit);
// Returns whether there were any.
bool find_float_atomics(Unit *unit);
bool unroll_steps(Unit *unit);
// The bytes by which a load or store advances in a loop that could be unrolled as a walk, or 0.
int64_t walk_step(const Cfg *cfg, Value access);
// The most steps of that loop that a gang of so many parts can unroll.
unsigned walk_limit(const Cfg *cfg, const Loop *loop, unsigned parts);
bool normalise_function(Unit *unit, Value function);
// Gives a function with the item function's parameters what is known of its pointers.
void describe_parameters(const Unit *unit, Value function);
