// Sums the weights from each node of a tree to its root, through pointers in unified shared memory.
#include "data.hpp"
#include "queue.hpp"

struct Climb {
    Node *nodes;

    void operator()(sycl::id<1> id) const {
        int32_t total = 0;
        for (const Node *node = &nodes[id]; node; node = node->parent) total += node->weight;
        nodes[id].total = total;
    }
};

int main() {
    sycl::queue queue = open_queue();
    auto *nodes = sycl::malloc_shared<Node>(NODES, queue);
    link_nodes(nodes);
    queue.parallel_for(sycl::range<1>(NODES), Climb{nodes}).wait();
    size_t wrong = count_wrong_nodes(nodes);
    sycl::free(nodes, queue);
    return verdict(wrong);
}
