// The search for the fastest code under one set of assumptions. The compiler offers a few gangs for a variant of
// tier 2. Each is built in the background when the time spent repays it, and then takes turns with the best one so far.
#pragma once

#include "code/module.h"

enum { MAX_GANG_CHOICES = 8 };

// The logarithms of the champion's time over the challenger's, in pairs of neighbouring turns.
typedef struct {
    unsigned pairs;
    float sum, sum_of_squares;
    uint64_t ns;
    float first_rate; // of the present pair, or 0 in its first turn
    uint64_t turn_ns;
    float turn_items;
    bool is_warm; // the present turn has had a run
} Trial;

// How far a search has come, which the next process takes over.
typedef struct {
    uint32_t next_choice;
    uint32_t patience_ms; // on one core: what must be spent before the next compile
} SearchState;

// It belongs to a listed variant of tier 2, the leader, whose assumptions its members share.
typedef struct {
    _Atomic(CodeVariant *) champion, serving; // launches run `serving`
    atomic_bool is_timing;                    // they should report their time on the clock
    atomic_bool is_over;                      // until the rematch
    atomic_uint next_choice, patience_ms;     // see SearchState
    _Atomic uint64_t spent_ns, due_ns;        // on one core; nothing happens until the first reaches the second
    atomic_bool is_busy;                      // guards the rest
    CodeVariant *tier1;                       // the leader's forerunner, if it is of tier 1
    CodeVariant *members[MAX_GANG_CHOICES];   // by choice; the contest owns all but the leader
    CodeVariant *challenger;
    Trial trial;
    uint64_t trial_start_ns;
    unsigned clear_losses, rematches, seed;
    bool has_tried_tier1;
} Contest;

// What some work-items took. `clock_ns` is 0 unless the contest was timing when they began.
typedef struct {
    const CodeVariant *runner;
    float items;
    uint64_t core_ns, clock_ns;
} Lap;

// `search` is from an earlier process, or zeroed.
void contest_begin(CodeVariant *leader, CodeVariant *tier1, SearchState search);
SearchState contest_state(const Contest *contest);

// Whether a trial may begin soon.
bool contest_is_searching(const Contest *contest);

// It never waits.
void contest_report(CodeVariant *leader, const Lap *lap);
