// The call graph, and which of its functions can be inlined within a budget.
#pragma once

#include "compiler/ir/unit.h"

typedef struct Callee {
    Value function;
    unsigned own_size; // in instructions
    ValueList sites;   // the calls of it
    double copies;     // at sites that are inlined whatever its size
    double more_sites; // that appear when its callers are inlined whatever their size
    LIST(struct Callee *) calls;
    bool has_switch;
    bool is_tied;       // it or its callees need the item function: for a barrier, a sub-group or a local variable
    bool asks_literals; // a built-in that does better with constant arguments
    bool must_go, must_stay;
    bool stays;
    double size; // with all that is inlined into it
} Callee;

typedef struct {
    LIST(Callee *) functions; // each after all that it calls; the item function is last
    Map by_function;
    Value recursive; // a function that calls itself, or NULL
} CallGraph;

// It leaves out declarations and the cold built-ins.
CallGraph analyse_calls(const Unit *unit);

// Sets `stays` so that inlining adds at most about `budget` instructions, unless what must go adds more. With
// `waits_for_selectors`, large switches stay if anything has to: a later round may know which case a call takes.
void choose_inlining(CallGraph *graph, double budget, bool waits_for_selectors);

// Whether a constant argument chooses the case of a large switch, so that little of the callee would be copied.
bool selects_case(const Callee *callee, Value site);
