// Finds how many threads should share a short launch. Each one adds the cost of joining, and of moving data between
// caches, which differ tenfold between machines and kernels. So now and then a smaller or larger team is timed.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TEAM_SAMPLES = 7, TEAM_TUNING_NS = 100000 }; // a longer launch has nothing to gain

// A zeroed one sets no limit, and begins with a trial.
typedef struct {
    atomic_uint limit;     // on the threads of a launch, or 0
    atomic_uint countdown; // of the launches before the next trial
    atomic_bool is_busy;   // guards the rest
    bool grows;            // the next trial is of a larger team
    unsigned step, period, kept_limit;
    float rates[2][TEAM_SAMPLES]; // of the kept team and of the other, each in order
} TeamTuner;

// These two only say how to run one launch, so a stale answer does no harm.
static inline unsigned team_limit(const TeamTuner *tuner) {
    return atomic_load_explicit(&tuner->limit, memory_order_relaxed);
}
// Counts a launch, and says whether to report its time.
bool team_wants_timing(TeamTuner *tuner);

// A launch took `clock_ns` on `threads` of `units`.
void team_report(TeamTuner *tuner, unsigned threads, unsigned units, uint64_t clock_ns, float items);
