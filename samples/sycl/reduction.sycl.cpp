// Reduces integers three ways: by a tree in local memory, over the group, and over sub-groups.
#include "data.hpp"
#include "queue.hpp"

template <typename T> using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

struct Reduce {
    sycl::local_accessor<int64_t> sums;
    const int32_t *values;
    Totals *totals;

    void operator()(sycl::nd_item<1> item) const {
        Totals mine{};
        for (size_t i = item.get_global_id(0); i < VALUES; i += item.get_global_range(0))
            mine = {mine.sum + values[i], sycl::max(mine.largest, values[i]), mine.positives + (values[i] > 0)};

        size_t place = item.get_local_id(0);
        sums[place] = mine.sum;
        for (size_t half = item.get_local_range(0) / 2; half; half /= 2) {
            sycl::group_barrier(item.get_group());
            if (place < half) sums[place] += sums[place + half];
        }
        if (!place) Atomic<int64_t>(totals->sum) += sums[0];

        int32_t largest = sycl::reduce_over_group(item.get_group(), mine.largest, sycl::maximum<int32_t>());
        if (!place) Atomic<int32_t>(totals->largest).fetch_max(largest);

        float positives = sycl::reduce_over_group(item.get_sub_group(), mine.positives, sycl::plus<float>());
        if (item.get_sub_group().leader()) Atomic<float>(totals->positives) += positives;
    }
};

int main() {
    sycl::queue queue = open_queue();
    auto *values = sycl::malloc_shared<int32_t>(VALUES, queue);
    auto *totals = sycl::malloc_shared<Totals>(1, queue);
    fill_values(values);
    *totals = {};
    queue.submit([&](sycl::handler &handler) {
        handler.parallel_for(sycl::nd_range<1>(REDUCTION_ITEMS, REDUCTION_GROUP),
                             Reduce{{REDUCTION_GROUP, handler}, values, totals});
    });
    queue.wait();
    size_t wrong = count_wrong_totals(*totals, values);
    sycl::free(values, queue);
    sycl::free(totals, queue);
    return verdict(wrong);
}
