#include "common.h"

KERNEL {
    BEGIN;
    uint4 votes = sub_group_ballot(x & 1);
    KEEP(votes.x), KEEP(sub_group_ballot_bit_count(votes)), KEEP(sub_group_ballot_exclusive_scan(votes));
    KEEP(sub_group_ballot_find_msb(votes | 1)), KEEP(!sub_group_inverse_ballot(votes)), KEEP(get_sub_group_lt_mask().x);
    KEEP(sub_group_shuffle(x, y & 15)), KEEP_FLOAT(sub_group_shuffle_xor(a, 5)), KEEP(sub_group_rotate(x, 3));
    KEEP(sub_group_clustered_rotate(x, 1, 4)), KEEP(sub_group_clustered_reduce_add(x, 4));
    if (y & 1) {
        KEEP(!sub_group_elect()), KEEP(!sub_group_non_uniform_all_equal(y & 1)), KEEP(sub_group_broadcast_first(z));
        KEEP(sub_group_non_uniform_reduce_min((int)x)), KEEP(sub_group_non_uniform_scan_inclusive_xor(x));
        KEEP(sub_group_non_uniform_scan_exclusive_mul(x)), KEEP(!sub_group_non_uniform_any(z < 1 << 29));
    }
}
