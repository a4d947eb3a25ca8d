#include "common.h"

KERNEL {
    BEGIN;
    local uint words[32], total, copy[32];
    local atomic_int least;
    uint place = get_local_id(0);
    KEEP(get_work_dim()), KEEP(get_global_size(0)), KEEP(get_local_size(x & 1)), KEEP(get_num_groups(0));
    KEEP(get_group_id(0)), KEEP(get_global_offset(0)), KEEP(get_sub_group_id()), KEEP(get_sub_group_local_id());
    KEEP(get_sub_group_size()), KEEP(get_num_sub_groups()), KEEP(get_global_linear_id());
    words[place] = x;
    if (!place) total = 0, atomic_store(&least, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    KEEP(words[31 - place]);
    atomic_add(&total, y);
    atomic_fetch_xor_explicit(&least, (int)z, memory_order_relaxed, memory_scope_work_group);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(copy, in, 32, 0);
    wait_group_events(1, &done);
    barrier(CLK_LOCAL_MEM_FENCE);
    KEEP(total), KEEP(atomic_load(&least)), KEEP(copy[x & 31]);
    KEEP(work_group_reduce_add(x)), KEEP(work_group_scan_inclusive_min((int)x)), KEEP(work_group_broadcast(x, 5));
    KEEP(work_group_scan_exclusive_max(x)), KEEP(!work_group_any(x < 1 << 27)), KEEP(!work_group_all(x > 1 << 26));
    KEEP(sub_group_reduce_min(x)), KEEP_FLOAT(sub_group_scan_inclusive_max(a)), KEEP(sub_group_broadcast(y, 3));
}
