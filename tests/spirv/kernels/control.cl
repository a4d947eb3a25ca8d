#include "common.h"

typedef struct {
    char tag;
    float4 place;
    int counts[3];
} Record;

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Packed;

constant short table[2][4] = {{1, -2, 3, -4}, {50, 60, 70, 80}};

static Record changed(Record record, uint index) {
    record.counts[index % 3] += record.tag;
    return record;
}

static int sum(const int *values, int count) {
    int total = 0;
    for (const int *value = values; value != values + count; value++) total += *value;
    return total;
}

static uint steps(uint n) {
    uint count = 0;
    for (; n > 1; count++) {
        if (count > 40) return 99;
        n = n & 1 ? 3 * n + 1 : n / 2;
    }
    return count;
}

KERNEL {
    BEGIN;
    Record first __attribute__((aligned(128))) = {.tag = x, .place = a, .counts = {1, 2, 3}},
                 second = changed(first, y);
    KEEP(sum(first.counts, 3)), KEEP(sum(second.counts, 3)), KEEP_FLOAT(second.place.w);
    KEEP(sum((global const int *)in + id, z & 7)), KEEP(steps(x & 255)), KEEP(table[x & 1][y & 3]);
    KEEP(((global const Packed *)in)[id].value);
    switch (x % 6) {
    case 0:
    case 3: KEEP(y); break;
    case 1: KEEP(z); // falls through
    case 4: KEEP(7); break;
    default: return;
    }
#pragma unroll
    for (int i = 0; i < 4; i++) KEEP(x >> i);
}
