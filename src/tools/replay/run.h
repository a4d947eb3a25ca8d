// One replay of a launch on one device.
#pragma once

#include "tools/common/isolate.h"
#include "tools/replay/compare.h"

typedef struct {
    RecordedLaunch *launch;
    const char *folder; // where write_program has put its program
    unsigned device;    // its position among all
    Tolerance tolerance;
    double seconds;          // for timing, or 0
    const char *result_path; // if set, all memory is saved there in order, and is not compared
} Replay;

// Takes a Replay. The answer has a "verdict", and may have an "error", "differences", "milliseconds" and "runs".
// The verdict is "same", "close", "differs", "fails", or "ran" if there is nothing to compare with.
Probe run_replay;
// The answer, or one that tells of a crash or a hang.
json_t *answer_of(Outcome outcome);
bool is_trouble(const json_t *answer);
