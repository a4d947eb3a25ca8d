// Rearranges the elements of many vectors with two-input shuffles. An output that draws on more than two sources takes
// what it needs from each half of them through an intermediate vector, which it shares with outputs like it. For a
// transposition this gives the butterfly network, with n log n shuffles. Where moves between the segments of a
// vector cost more than those within one, an intermediate holds each element in the segment that it came from.
//
// Needs: every source has as many lanes as an output.
// Guarantees: a lane with no pick may be poison.
#include "compiler/cpu/memory/access.h"

#include <assert.h>
#include <stdlib.h>

enum { MAX_SEGMENTS = 64, OPEN_INTERMEDIATES = 8 };

typedef struct {
    Pick *picks;
    unsigned order;
    uint8_t used[MAX_SEGMENTS]; // for an intermediate, the picks made so far
    int low, high;              // its first and last source
    bool two_only;
    Value result;
} Wanted;

typedef LIST(Wanted *) WantedList;

typedef struct {
    const Ir *ir;
    unsigned lanes, segment;
    const Value *sources;
    unsigned shuffles;
} Network;

// How an output gets its elements from one half of the sources.
typedef struct {
    Wanted *through; // NULL if they all are in `source`
    int source;
} Half;

static void measure(const Network *n, Wanted *wanted) {
    wanted->low = wanted->high = -1;
    for (unsigned i = 0; i < n->lanes; i++) {
        int source = wanted->picks[i].source;
        if (source >= 0 && (wanted->low < 0 || source < wanted->low)) wanted->low = source;
        if (source > wanted->high) wanted->high = source;
    }
    wanted->two_only = true;
    for (unsigned i = 0; i < n->lanes; i++)
        wanted->two_only &= wanted->picks[i].source <= wanted->low || wanted->picks[i].source == wanted->high;
}

static Value source_at(const Network *n, int source) { return n->sources && source >= 0 ? n->sources[source] : NULL; }

static Value emit(Network *n, Value a, Value b, const int *indices) {
    bool moves = false;
    for (unsigned i = 0; i < n->lanes; i++) moves |= indices[i] >= 0 && indices[i] != (int)i;
    n->shuffles += moves;
    return a ? shuffle(n->ir, a, b, indices, n->lanes) : NULL;
}

static void build_directly(Network *n, Wanted *wanted) {
    int indices[MAX_GANG_SIZE];
    for (unsigned i = 0; i < n->lanes; i++) {
        Pick pick = wanted->picks[i];
        indices[i] = pick.source < 0 ? -1 : pick.index + (pick.source == wanted->low ? 0 : (int)n->lanes);
    }
    wanted->result = emit(n, source_at(n, wanted->low), source_at(n, wanted->high), indices);
}

static Wanted *new_wanted(const Network *n) {
    Wanted *wanted = NEW(n->ir->arena, Wanted, 1);
    wanted->picks = NEW(n->ir->arena, Pick, n->lanes);
    for (unsigned i = 0; i < n->lanes; i++) wanted->picks[i].source = -1;
    return wanted;
}

static bool has_room(const Network *n, const Wanted *through, const uint8_t *needed) {
    for (unsigned s = 0; s < n->lanes / n->segment; s++)
        if (through->used[s] + needed[s] > n->segment) return false;
    return true;
}

static Wanted *find_intermediate(const Network *n, WantedList *halves, int first, int last, const uint8_t *needed) {
    unsigned open = smaller(halves->count, n->segment < n->lanes ? OPEN_INTERMEDIATES : 1);
    for (unsigned i = halves->count - open; i < halves->count; i++) {
        Wanted *through = halves->items[i];
        if (through->low == first && through->high == last && has_room(n, through, needed)) return through;
    }
    Wanted *through = new_wanted(n);
    through->low = first, through->high = last;
    PUSH(n->ir->arena, *halves, through);
    return through;
}

// Fills in the indices of the lanes that draw on sources `low` to `high`.
static Half route_half(const Network *n, const Wanted *output, int low, int high, WantedList *halves, int *indices,
                       int bias) {
    int first = -1, last = -1;
    uint8_t needed[MAX_SEGMENTS] = {0}, homes[MAX_GANG_SIZE];
    for (unsigned i = 0; i < n->lanes; i++) {
        Pick pick = output->picks[i];
        if (pick.source < low || pick.source > high) continue;
        unsigned home = (unsigned)pick.index / n->segment;
        while (needed[home] == n->segment) home = (home + 1) % (n->lanes / n->segment);
        needed[homes[i] = (uint8_t)home]++;
        first = first < 0 || pick.source < first ? pick.source : first;
        last = pick.source > last ? pick.source : last;
    }
    Wanted *through = first == last ? NULL : find_intermediate(n, halves, first, last, needed);
    for (unsigned i = 0; i < n->lanes; i++) {
        Pick pick = output->picks[i];
        if (pick.source < low || pick.source > high) continue;
        assert(!through || through->used[homes[i]] < n->segment);
        int place = through ? (int)(homes[i] * n->segment + through->used[homes[i]]++) : pick.index;
        indices[i] = bias + place;
        if (through) through->picks[place] = pick;
    }
    return (Half){through, first};
}

static Value half_value(const Network *n, Half half) {
    return half.through ? half.through->result : source_at(n, half.source);
}

static void solve(Network *n, WantedList all);

// The outputs all draw on sources `low` to `high`.
static void halve(Network *n, Wanted **outputs, unsigned count, int low, int high) {
    int middle = (low + high) / 2, *indices = NEW(n->ir->arena, int, count * n->lanes);
    Half *routes = NEW(n->ir->arena, Half, 2 * count);
    WantedList halves[2] = {{0}};
    for (unsigned i = 0; i < count * n->lanes; i++) indices[i] = -1;
    for (unsigned o = 0; o < count; o++) {
        routes[2 * o] = route_half(n, outputs[o], low, middle, &halves[0], indices + o * n->lanes, 0);
        routes[2 * o + 1] =
            route_half(n, outputs[o], middle + 1, high, &halves[1], indices + o * n->lanes, (int)n->lanes);
    }
    solve(n, halves[0]);
    solve(n, halves[1]);
    for (unsigned o = 0; o < count; o++)
        outputs[o]->result =
            emit(n, half_value(n, routes[2 * o]), half_value(n, routes[2 * o + 1]), indices + o * n->lanes);
}

static int by_sources(const void *a, const void *b) {
    const Wanted *x = *(Wanted *const *)a, *y = *(Wanted *const *)b;
    if (x->low != y->low) return x->low - y->low;
    return x->high != y->high ? x->high - y->high : (int)x->order - (int)y->order;
}

static void solve(Network *n, WantedList all) {
    WantedList rest = {0};
    for (unsigned i = 0; i < all.count; i++) {
        Wanted *wanted = all.items[i];
        measure(n, wanted);
        wanted->order = i;
        if (wanted->two_only)
            build_directly(n, wanted);
        else
            PUSH(n->ir->arena, rest, wanted);
    }
    if (rest.count) qsort(rest.items, rest.count, sizeof *rest.items, by_sources);
    for (unsigned first = 0, end; first < rest.count; first = end) {
        const Wanted *model = rest.items[first];
        for (end = first;
             end < rest.count && rest.items[end]->low == model->low && rest.items[end]->high == model->high;)
            end++;
        halve(n, rest.items + first, end - first, model->low, model->high);
    }
}

unsigned build_shuffles(const Ir *ir, unsigned lanes, unsigned segment, const Value *sources, const Pick *picks,
                        unsigned count, Value *outputs) {
    Network n = {ir, lanes, segment, sources, 0};
    WantedList all = {0};
    for (unsigned i = 0; i < count; i++) {
        Wanted *wanted = NEW(ir->arena, Wanted, 1);
        wanted->picks = (Pick *)picks + i * lanes;
        PUSH(ir->arena, all, wanted);
    }
    solve(&n, all);
    for (unsigned i = 0; sources && i < count; i++) outputs[i] = all.items[i]->result;
    return n.shuffles;
}
