// Rearranges the elements of many vectors with two-input shuffles. An output that draws on more than two sources takes
// what it needs from each half of them through an intermediate vector, which it shares with outputs like it. For a
// transposition this gives the butterfly network, with n log n shuffles.
//
// Needs: every source has as many lanes as an output.
// Guarantees: a lane with no pick may be poison.
#include "compiler/cpu/memory/access.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    Pick *picks;
    unsigned used; // for an intermediate, the picks made so far
    int low, high; // its first and last source
    bool two_only;
    Value result;
} Wanted;

typedef LIST(Wanted *) WantedList;

typedef struct {
    const Ir *ir;
    unsigned lanes;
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

// Fills in the indices of the lanes that draw on sources `low` to `high`.
static Half route_half(const Network *n, const Wanted *output, int low, int high, WantedList *halves, int *indices,
                       int bias) {
    int first = -1, last = -1;
    unsigned needed = 0;
    for (unsigned i = 0; i < n->lanes; i++) {
        int source = output->picks[i].source;
        if (source < low || source > high) continue;
        needed++;
        first = first < 0 || source < first ? source : first;
        last = source > last ? source : last;
    }
    Wanted *through = first == last || !halves->count ? NULL : halves->items[halves->count - 1];
    if (first != last &&
        (!through || through->used + needed > n->lanes || through->low != first || through->high != last)) {
        through = new_wanted(n);
        through->low = first, through->high = last;
        PUSH(n->ir->arena, *halves, through);
    }
    for (unsigned i = 0; i < n->lanes; i++) {
        Pick pick = output->picks[i];
        if (pick.source < low || pick.source > high) continue;
        indices[i] = bias + (through ? (int)through->used : pick.index);
        assert(!through || through->used < n->lanes);
        if (through) through->picks[through->used++] = pick;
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
    return x->high != y->high ? x->high - y->high : (int)x->used - (int)y->used;
}

static void solve(Network *n, WantedList all) {
    WantedList rest = {0};
    for (unsigned i = 0; i < all.count; i++) {
        Wanted *wanted = all.items[i];
        measure(n, wanted);
        wanted->used = i; // now only keeps the order stable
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

unsigned build_shuffles(const Ir *ir, unsigned lanes, const Value *sources, const Pick *picks, unsigned count,
                        Value *outputs) {
    Network n = {ir, lanes, sources, 0};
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
