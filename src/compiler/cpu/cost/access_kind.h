// Chooses how a load or store is made, for the cost model and the emitter alike.
#pragma once

#include "compiler/shapes/plan.h"

typedef enum {
    ACCESS_SCALAR,     // once for each distinct address
    ACCESS_CONTIGUOUS, // one vector for each part
    ACCESS_GUESSED,    // as chunks, after a test for its likely stride
    ACCESS_IRREGULAR,  // as chunks and shuffles, if those cost less than its fallback
} AccessKind;

// The part of an object that an access can reach: rows of a private array, or bytes of a table.
typedef struct {
    int64_t start;
    uint64_t count; // 0 if it is not known
} Reach;

// How a part is served whose addresses have no pattern.
typedef struct {
    enum { FALLBACK_GATHER, FALLBACK_ROWS, FALLBACK_TABLE } kind;
    Reach reach;
    double cost;
} Fallback;

// For an access and its neighbours, `members` in all. A guess sets `stride`; with no members, none is made.
AccessKind choose_access(Plan *plan, Value inst, unsigned members, int64_t *stride);
Fallback choose_fallback(const Plan *plan, Value inst, bool is_masked);
// Of one part.
double gather_cost(const Plan *plan, Value inst, bool is_masked);
bool has_scatter(const Unit *unit, unsigned size);
// Whether vectors of it can be loaded and stored.
bool is_vector_element(const Ir *ir, Type type);
// The unit in which a table is permuted.
Type table_word(const Ir *ir, Value load);
