// Each group turns its values into running sums, and leaves its total.
kernel void scan_groups(global uint *values, global uint *totals, local uint *sums) {
    size_t id = get_local_id(0), size = get_local_size(0);
    sums[id] = values[get_global_id(0)];
    for (size_t step = 1; step < size; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= step ? sums[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
    }
    values[get_global_id(0)] = sums[id];
    if (id == size - 1) totals[get_group_id(0)] = sums[id];
}

// `totals` has been scanned too.
kernel void add_totals(global uint *values, global const uint *totals) {
    if (get_group_id(0) > 0) values[get_global_id(0)] += totals[get_group_id(0) - 1];
}
