#include "devices/cpu/schedule/stopwatch.h"

#include "os/os.h"
#include "util/numbers.h"

#include <stdatomic.h>

enum { FRACTION_BITS = 16, TRIAL_NS = 4000, TRIALS = 3 };

// The counter is read around the clock, so an interruption can only lower a trial's result.
static uint64_t measure_tick(void) {
    uint64_t best = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t ticks = arch_ticks(), start = os_now_ns(), ns;
        while ((ns = os_now_ns() - start) < TRIAL_NS) {
        }
        ticks = arch_ticks() - ticks;
        best = MAX(best, (ns << FRACTION_BITS) / MAX(ticks, 1));
    }
    return best;
}

uint64_t stopwatch_ns(Stopwatch watch) {
    static atomic_uint_least64_t known_tick; // any thread's measurement will do
    int64_t ticks = (int64_t)(arch_ticks() - watch.ticks);
    uint64_t tick = atomic_load_explicit(&known_tick, memory_order_relaxed);
    if (!tick) atomic_store_explicit(&known_tick, tick = measure_tick(), memory_order_relaxed);
    // A thread may have moved to a CPU whose counter is behind.
    return (uint64_t)MAX(ticks, 0) * tick >> FRACTION_BITS;
}
