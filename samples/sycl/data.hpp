// The inputs and expected results of the reduction and of the shared lists.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

constexpr size_t VALUES = 1 << 22, REDUCTION_ITEMS = 1 << 14, REDUCTION_GROUP = 256;

struct Totals {
    int64_t sum;
    int32_t largest;
    float positives;
};

inline void fill_values(int32_t *values) {
    for (size_t i = 0; i < VALUES; i++) values[i] = int32_t(i * 2654435761u);
}

inline size_t count_wrong_totals(const Totals &totals, const int32_t *values) {
    Totals expected{};
    for (size_t i = 0; i < VALUES; i++)
        expected = {expected.sum + values[i], std::max(expected.largest, values[i]),
                    expected.positives + (values[i] > 0)};
    return (totals.sum != expected.sum) + (totals.largest != expected.largest) +
           (totals.positives != expected.positives);
}

constexpr size_t NODES = 100000;

// The host links these with ordinary pointers, which the device follows.
struct Node {
    const Node *parent;
    int32_t weight, total;
};

inline void link_nodes(Node *nodes) {
    for (size_t i = 0; i < NODES; i++) nodes[i] = {i ? &nodes[i / 3] : nullptr, int32_t(i % 1000), 0};
}

inline size_t count_wrong_nodes(const Node *nodes) {
    size_t wrong = 0;
    for (size_t i = 0; i < NODES; i++) wrong += nodes[i].total != nodes[i].weight + (i ? nodes[i / 3].total : 0);
    return wrong;
}
