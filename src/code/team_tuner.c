#include "code/team_tuner.h"

#include "util/numbers.h"

enum {
    WARMING = 3, // launches that bring the data and the threads to where a team has them
    TURN = WARMING + TEAM_SAMPLES,
    FACTOR = 3,
    FIRST_PERIOD = 64,
    LAST_PERIOD = 1 << 14,
};

static const float WORTHWHILE = 0.9f;

bool team_wants_timing(TeamTuner *tuner) {
    // A lost count does no harm, so this avoids a locked instruction.
    unsigned left = atomic_load_explicit(&tuner->countdown, memory_order_relaxed);
    if (left) atomic_store_explicit(&tuner->countdown, left - 1, memory_order_relaxed);
    return !left;
}

static void insert_rate(float *rates, unsigned count, float rate) {
    for (; count && rates[count - 1] > rate; count--) rates[count] = rates[count - 1];
    rates[count] = rate;
}

// A gain is followed up at once, in the same direction.
static void end_trial(TeamTuner *tuner, bool has_gained) {
    tuner->step = 0;
    tuner->period = has_gained ? 0 : MIN(MAX(2 * tuner->period, FIRST_PERIOD), LAST_PERIOD);
    tuner->countdown = tuner->period;
    if (has_gained) tuner->kept_limit = tuner->limit;
    tuner->limit = tuner->kept_limit;
    tuner->grows ^= !has_gained;
}

static void start_other_turn(TeamTuner *tuner, unsigned threads, unsigned units) {
    bool is_limited = tuner->kept_limit && threads >= tuner->kept_limit;
    if (threads == 1 || !is_limited) tuner->grows = threads == 1;
    if (tuner->grows && !is_limited)
        end_trial(tuner, false);
    else
        tuner->limit = !tuner->grows ? MAX(threads / FACTOR, 1) : threads * FACTOR < units ? threads * FACTOR : 0;
}

void team_report(TeamTuner *tuner, unsigned threads, unsigned units, uint64_t clock_ns, float items) {
    // Pairs with the release below, by the thread that was here last.
    if (atomic_exchange_explicit(&tuner->is_busy, true, memory_order_acquire)) return;
    unsigned turn = tuner->step / TURN, place = tuner->step++ % TURN;
    if (place >= WARMING) insert_rate(tuner->rates[turn], place - WARMING, clock_ns / items);
    if (tuner->step == TURN)
        start_other_turn(tuner, threads, units);
    else if (tuner->step == 2 * TURN)
        end_trial(tuner, tuner->rates[1][TEAM_SAMPLES / 2] < WORTHWHILE * tuner->rates[0][TEAM_SAMPLES / 2]);
    atomic_store_explicit(&tuner->is_busy, false, memory_order_release);
}
