// Where a private variable lies. `unit->placements` has one for each variable, and for each parameter of a subroutine
// that points to interleaved ones.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t offset, size; // for one work-item
    uint64_t used;         // of its size; 0 for a parameter
    unsigned grain;        // the bytes that stay together, or 0 if the variable is not interleaved
} Placement;
