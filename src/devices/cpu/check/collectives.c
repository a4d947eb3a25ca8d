// Sub-group operations on fibers. Values are combined in the order that vector code uses, so sums have the same bits.
#include "devices/cpu/check/group.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

// As in builtins/primitives.h.
enum { OP_ADD, OP_MUL, OP_SMIN, OP_SMAX, OP_UMIN, OP_UMAX, OP_AND, OP_OR, OP_XOR };

typedef union {
    uint64_t word;
    _Float16 narrow;
    float single;
    double wide;
} RealBits;

static double to_real(uint64_t word, int64_t bits) {
    RealBits number = {word};
    return bits == -16 ? (double)number.narrow : bits == -32 ? (double)number.single : number.wide;
}

static uint64_t from_real(double real, int64_t bits) {
    RealBits number = {0};
    if (bits == -16) number.narrow = (_Float16)real;
    if (bits == -32) number.single = (float)real;
    if (bits == -64) number.wide = real;
    return number.word;
}

static uint64_t identity_of(uint64_t op, int64_t bits) {
    static const double reals[] = {[OP_ADD] = -0.0, [OP_MUL] = 1, [OP_SMIN] = INFINITY, [OP_SMAX] = -INFINITY};
    if (bits < 0) return from_real(reals[op], bits);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    const uint64_t integers[OP_XOR + 1] = {
        [OP_MUL] = 1, [OP_SMIN] = sign - 1, [OP_SMAX] = sign, [OP_UMIN] = UINT64_MAX, [OP_AND] = UINT64_MAX};
    return integers[op];
}

static uint64_t combine(uint64_t op, int64_t bits, uint64_t a, uint64_t b) {
    if (bits < 0) {
        double x = to_real(a, bits), y = to_real(b, bits);
        return from_real(op == OP_ADD ? x + y : op == OP_MUL ? x * y : op == OP_SMIN ? fmin(x, y) : fmax(x, y), bits);
    }
    uint64_t sign = UINT64_C(1) << (bits - 1);
    switch (op) {
    case OP_ADD: return a + b;
    case OP_MUL: return a * b;
    case OP_SMIN: return (a ^ sign) < (b ^ sign) ? a : b;
    case OP_SMAX: return (a ^ sign) > (b ^ sign) ? a : b;
    case OP_UMIN: return MIN(a, b);
    case OP_UMAX: return MAX(a, b);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    default: return a ^ b;
    }
}

static void reduce(const Contribution *how, uint64_t *values, uint32_t size) {
    uint32_t cluster = how->third && how->third < size ? how->third & -how->third : size;
    for (uint32_t gap = cluster / 2; gap; gap /= 2)
        for (uint32_t i = 0; i < size; i++)
            if (!(i & gap)) values[i] = values[i | gap] = combine(how->second, how->bits, values[i], values[i | gap]);
}

static void scan(const Contribution *how, uint64_t *values, uint32_t size) {
    if (how->collective == COLLECTIVE_SCAN_EXCLUSIVE) {
        memmove(values + 1, values, (size - 1) * sizeof *values);
        values[0] = identity_of(how->second, how->bits);
    }
    for (uint32_t gap = 1; gap < size; gap *= 2)
        for (uint32_t i = size; i-- > gap;) values[i] = combine(how->second, how->bits, values[i - gap], values[i]);
}

static int compare_positions(const Fiber *a, const Fiber *b) {
    for (uint32_t i = 0; i < a->depth && i < b->depth && i < MAX_CALL_DEPTH; i++)
        if (a->positions[i] != b->positions[i]) return a->positions[i] < b->positions[i] ? -1 : 1;
    return 0;
}

// Bit i is set if lane i waits at the earliest collective.
static uint64_t earliest_lanes(const Fiber *lanes, uint32_t count) {
    uint64_t members = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (lanes[i].state != FIBER_AT_COLLECTIVE) continue;
        int order = members ? compare_positions(&lanes[i], &lanes[__builtin_ctzll(members)]) : 0;
        if (order <= 0) members = (order ? 0 : members) | UINT64_C(1) << i;
    }
    return members;
}

const Fiber *complete_collective(Fiber *lanes, uint32_t count, uint32_t sub_group_size) {
    uint64_t members = earliest_lanes(lanes, count), values[MAX_LANES], ballot = 0;
    const Fiber *first = &lanes[__builtin_ctzll(members)];
    const Contribution *how = &first->contribution;
    uint64_t kind = how->collective, idle = kind >= COLLECTIVE_REDUCE ? identity_of(how->second, how->bits) : 0;
    for (uint32_t i = 0; i < sub_group_size; i++) {
        values[i] = members >> i & 1 ? lanes[i].contribution.value : idle;
        ballot |= (uint64_t)(values[i] != 0) << i;
    }
    if (kind >= COLLECTIVE_REDUCE) (kind == COLLECTIVE_REDUCE ? reduce : scan)(how, values, sub_group_size);
    for (; members; members &= members - 1) {
        uint32_t lane = __builtin_ctzll(members);
        Contribution *own = &lanes[lane].contribution;
        own->value = kind == COLLECTIVE_BALLOT
                         ? ballot
                         : values[kind == COLLECTIVE_SHUFFLE ? own->second % sub_group_size : lane];
        lanes[lane].state = FIBER_READY;
    }
    return first;
}
