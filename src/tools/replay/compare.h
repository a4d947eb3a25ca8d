// Says where, and by how much, the memory after a launch differs from what is expected.
#pragma once

#include "tools/cli/command.h"
#include "tools/replay/launch.h"

typedef struct {
    double relative, absolute; // if both are 0, bits must agree
    Strings types;             // each "TYPE" or "ARGUMENT=TYPE"
} Tolerance;

// Adds a record to `differences` for each argument of this memory that is beyond the tolerance.
// Returns whether all bits agree.
bool compare_memory(const RecordedLaunch *launch, size_t memory, const char *actual, const Tolerance *tolerance,
                    json_t *differences);
