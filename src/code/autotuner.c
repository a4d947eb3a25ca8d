// Neighbouring launches seldom do equal work, and the machine may be busy. So the two sides of a pair run in random
// order, and a trial goes on until the difference stands out from the scatter. The whole search is repeated at ever
// longer intervals, which undoes any wrong verdict.
#include "code/autotuner.h"

#include "code/variants.h"
#include "util/log.h"
#include "util/numbers.h"

#include <math.h>

enum {
    // These are times on one core.
    LEAST_PAUSE_NS = 10000000, // between compiles
    SHORT_COMPILE_NS = 50000000,
    MOST_PAUSE_RATIO = 5,
    RESUMING_PAUSE_NS = 200000000, // in a later process, which would have to start a compiler
    REMATCH_NS_PER_UNIT = 1000000000,
    REMATCH_GROWTH_BITS = 3,
    MAX_REMATCHES = 6,
    // These are times on the clock.
    TURN_NS = 50000,
    TRIAL_NS = 30000000,
    FEWEST_PAIRS = 2,
    SURE_PAIRS = 3,
    MOST_PAIRS = 64,
    CLEAR_LOSSES_TO_STOP = 2,
    NS_PER_MS = 1000000,
};

// All are natural logarithms of ratios.
static const float WORTHWHILE = 0.04f, CLEAR = 0.15f, OUTLIER = 0.7f, LEAST_SCATTER = 0.02f;

typedef enum { UNDECIDED, WON, LOST, LOST_CLEARLY } Verdict;

static uint64_t load(const _Atomic uint64_t *value) { return atomic_load_explicit(value, memory_order_relaxed); }

static uint64_t rematch_ns(const CodeVariant *leader) {
    unsigned rematches = leader->contest.rematches;
    uint64_t first = (uint64_t)REMATCH_NS_PER_UNIT * MAX(leader->assumed.key.units, 1);
    return rematches < MAX_REMATCHES ? first << (REMATCH_GROWTH_BITS * rematches) : UINT64_MAX / 2;
}

void contest_begin(CodeVariant *leader, CodeVariant *tier1, SearchState search) {
    Contest *contest = &leader->contest;
    contest->champion = contest->serving = leader;
    contest->members[leader->assumed.key.choice % MAX_GANG_CHOICES] = leader;
    contest->tier1 = tier1;
    contest->next_choice = search.next_choice;
    contest->patience_ms = search.patience_ms;
    contest->is_over = leader->code->module->forces_choice;
    if (contest->is_over) contest->due_ns = UINT64_MAX;
}

SearchState contest_state(const Contest *contest) { return (SearchState){contest->next_choice, contest->patience_ms}; }

// A compile takes a worker's place, so a long one must be a small part of the program's time.
static uint64_t pause_after(const CodeVariant *built) {
    uint64_t ns = built->build_ns;
    return MAX(MIN(ns + ns * ns / SHORT_COMPILE_NS, ns * MOST_PAUSE_RATIO), LEAST_PAUSE_NS);
}

// A process that ends in mid-compile has wasted it, so the next one is to wait longer.
static CodeVariant *request_challenger(CodeVariant *leader, unsigned choice) {
    Contest *contest = &leader->contest;
    contest->patience_ms = MIN(2 * load(&contest->spent_ns) / NS_PER_MS, UINT32_MAX);
    variants_write_index(leader->code);
    return variants_request_choice(leader, choice);
}

static void pause_for(Contest *contest, uint64_t start_ns, uint64_t ns) { contest->due_ns = start_ns + ns + 1; }

static void stop_timing(Contest *contest) {
    contest->is_timing = false;
    contest->serving = contest->champion;
}

static unsigned choice_count(const CodeVariant *leader) { return MIN(leader->info.choice_count, MAX_GANG_CHOICES); }

// NULL if there is none for now.
static CodeVariant *next_challenger(CodeVariant *leader) {
    Contest *contest = &leader->contest;
    CodeVariant *champion = contest->champion, *tier1 = contest->tier1;
    bool may_try_tier1 = tier1 && tier1 != champion && !contest->has_tried_tier1;
    contest->has_tried_tier1 = true;
    if (may_try_tier1 && champion->ns_per_item > tier1->ns_per_item * expf(-CLEAR)) return tier1;
    for (unsigned choice; (choice = contest->next_choice) < MAX(choice_count(leader), 1); contest->next_choice++) {
        CodeVariant **member = &contest->members[choice];
        if (*member == champion) continue;
        if (!*member && background_running()) return NULL;
        if (*member || (*member = request_challenger(leader, choice))) return *member;
    }
    pause_for(contest, load(&contest->spent_ns), rematch_ns(leader));
    contest->is_over = true;
    return NULL;
}

static void start_turn(Contest *contest, CodeVariant *runner, float first_rate) {
    Trial *trial = &contest->trial;
    trial->first_rate = first_rate;
    trial->turn_items = trial->turn_ns = 0;
    trial->is_warm = runner == contest->serving;
    contest->serving = runner;
}

// The top bit of a linear congruential generator.
static bool toss_coin(unsigned *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 31;
}

static void start_pair(Contest *contest) {
    start_turn(contest, toss_coin(&contest->seed) ? contest->challenger : contest->champion, 0);
}

static Verdict weigh(const Trial *trial, float *gain) {
    float count = trial->pairs, mean = *gain = trial->sum / count;
    if (trial->pairs < FEWEST_PAIRS) return UNDECIDED;
    float variance = (trial->sum_of_squares - count * mean * mean) / (count - 1);
    float error = sqrtf(MAX(variance, LEAST_SCATTER * LEAST_SCATTER) / count);
    // The scatter of a few pairs is itself uncertain.
    float margin = error * (2 + 4 / count);
    bool is_last = trial->pairs >= MOST_PAIRS || (trial->pairs > SURE_PAIRS && trial->ns >= TRIAL_NS);
    if (mean > WORTHWHILE && mean - (is_last ? error : margin) > (trial->pairs < SURE_PAIRS ? CLEAR : 0)) return WON;
    if (mean + margin >= WORTHWHILE && !is_last) return UNDECIDED;
    return mean + error < -CLEAR ? LOST_CLEARLY : LOST;
}

static void conclude(CodeVariant *leader, Verdict verdict) {
    Contest *contest = &leader->contest;
    CodeVariant *challenger = contest->challenger;
    if (verdict == WON) contest->champion = challenger;
    if (challenger != contest->tier1) {
        contest->clear_losses = verdict == LOST_CLEARLY ? contest->clear_losses + 1 : 0;
        contest->next_choice =
            contest->clear_losses < CLEAR_LOSSES_TO_STOP ? contest->next_choice + 1 : MAX_GANG_CHOICES;
        contest->patience_ms = pause_after(challenger) / NS_PER_MS;
        pause_for(contest, contest->trial_start_ns, pause_after(challenger));
    }
    contest->challenger = NULL;
    contest->trial = (Trial){0};
    stop_timing(contest);
    variants_write_index(leader->code);
}

static void end_pair(CodeVariant *leader, float rate) {
    Contest *contest = &leader->contest;
    Trial *trial = &contest->trial;
    const VariantKey *key = &contest->challenger->assumed.key;
    float gain = logf(contest->serving == contest->challenger ? trial->first_rate / rate : rate / trial->first_rate);
    gain = MAX(MIN(gain, OUTLIER), -OUTLIER);
    trial->pairs++;
    trial->sum += gain;
    trial->sum_of_squares += gain * gain;
    Verdict verdict = weigh(trial, &gain);
    if (verdict == UNDECIDED) {
        start_pair(contest);
        return;
    }
    log_note("%s: tier %u, choice %u %s, at %.2f times the speed in %u pairs", leader->code->info->name, key->tier,
             key->choice, verdict == WON ? "wins" : "loses", expf(gain), trial->pairs);
    conclude(leader, verdict);
}

static void add_lap(CodeVariant *leader, const Lap *lap) {
    Contest *contest = &leader->contest;
    Trial *trial = &contest->trial;
    if (lap->runner != contest->serving || !lap->clock_ns) return;
    bool counts = trial->is_warm || lap->clock_ns >= TURN_NS;
    trial->is_warm = true;
    trial->ns += lap->clock_ns;
    if (!counts) return;
    trial->turn_items += lap->items;
    if ((trial->turn_ns += lap->clock_ns) < TURN_NS) return;
    float rate = trial->turn_ns / trial->turn_items;
    if (trial->first_rate) {
        end_pair(leader, rate);
    } else {
        start_turn(contest, lap->runner == contest->challenger ? contest->champion : contest->challenger, rate);
    }
}

static void advance(CodeVariant *leader, const Lap *lap) {
    Contest *contest = &leader->contest;
    if (!load(&contest->due_ns)) {
        if (!leader->is_from_index) contest->patience_ms = pause_after(leader) / NS_PER_MS;
        pause_for(contest, 0,
                  MAX((uint64_t)contest->patience_ms * NS_PER_MS, leader->is_from_index ? RESUMING_PAUSE_NS : 0));
        return;
    }
    if (contest->is_over) {
        contest->is_over = contest->has_tried_tier1 = false;
        contest->next_choice = contest->clear_losses = 0;
        contest->rematches++;
    }
    if (!contest->challenger && !(contest->challenger = next_challenger(leader))) return;
    unsigned state = contest->challenger->state;
    if (state == VARIANT_LOST) {
        conclude(leader, LOST_CLEARLY);
    } else if (state != VARIANT_READY || background_running()) {
        if (contest->is_timing) stop_timing(contest);
    } else if (contest->is_timing) {
        add_lap(leader, lap);
    } else {
        contest->trial_start_ns = load(&contest->spent_ns);
        contest->is_timing = true;
        start_pair(contest);
    }
}

bool contest_is_searching(const Contest *contest) { return !contest->is_over; }

void contest_report(CodeVariant *leader, const Lap *lap) {
    Contest *contest = &leader->contest;
    // A lost count does no harm, so this avoids a locked instruction.
    uint64_t spent_ns = load(&contest->spent_ns) + lap->core_ns;
    atomic_store_explicit(&contest->spent_ns, spent_ns, memory_order_relaxed);
    if (spent_ns < load(&contest->due_ns) || atomic_exchange_explicit(&contest->is_busy, true, memory_order_acquire))
        return;
    advance(leader, lap);
    atomic_store_explicit(&contest->is_busy, false, memory_order_release);
}
