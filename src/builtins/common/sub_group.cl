// Sub-group functions. The linker reads the uniform and Intel names as those here, and a broadcast as a shuffle.
#include "builtins/common/group.h"

// ---- Votes and ballots ----

HELPER ulong lanes_below(uint lane) { return lane < 64 ? (1UL << lane) - 1 : ULONG_MAX; }
HELPER ulong all_lanes(void) { return lanes_below(__weft_sub_group_size()); }
HELPER uint first_active_lane(void) { return __builtin_ctzl(__weft_ballot(1)); }
HELPER uint4 to_ballot(ulong lanes) { return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0); }
HELPER ulong from_ballot(uint4 ballot) { return (ulong)ballot.y << 32 | ballot.x; }
HELPER uint count_lanes(uint4 ballot, ulong lanes) { return __builtin_popcountl(from_ballot(ballot) & lanes); }

BUILTIN int sub_group_all(int predicate) { return !__weft_ballot(!predicate); }
BUILTIN int sub_group_any(int predicate) { return !!__weft_ballot(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_elect(void) { return lane_id() == first_active_lane(); }

BUILTIN uint4 sub_group_ballot(int predicate) { return to_ballot(__weft_ballot(predicate)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return from_ballot(ballot) >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, lane_id()); }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return count_lanes(ballot, all_lanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return count_lanes(ballot, lanes_below(lane_id() + 1)); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return count_lanes(ballot, lanes_below(lane_id())); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzg(from_ballot(ballot) & all_lanes(), -1); }

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
    return 63 - __builtin_clzg(from_ballot(ballot) & all_lanes(), 64);
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return to_ballot(1UL << lane_id()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return to_ballot(lanes_below(lane_id())); }
BUILTIN uint4 get_sub_group_le_mask(void) { return to_ballot(lanes_below(lane_id() + 1)); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return to_ballot(all_lanes() & ~lanes_below(lane_id())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return to_ballot(all_lanes() & ~lanes_below(lane_id() + 1)); }

// ---- Arithmetic and shuffles ----

// `operand` is an expression of x.
#define COLLECTIVES(T, P, name, op, operand)                                                                           \
    BUILTIN T sub_group_non_uniform_reduce_##name(T x) { return __weft_reduce_##P(operand, op, 0); }                   \
    BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) { return __weft_scan_inclusive_##P(operand, op); }      \
    BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster) { return __weft_reduce_##P(operand, op, cluster); }

#define OPERATION(T, P, name, op)                                                                                      \
    COLLECTIVES(T, P, name, op, x)                                                                                     \
    BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) { return __weft_scan_exclusive_##P(x, op); }

#define LOGICAL(name, op)                                                                                              \
    COLLECTIVES(int, uint, name, op, !!x)                                                                              \
    BUILTIN int sub_group_non_uniform_scan_exclusive_##name(int x) { return __weft_scan_exclusive_uint(!!x, op) & 1; }
LOGICAL(logical_and, WEFT_AND)
LOGICAL(logical_or, WEFT_OR)
LOGICAL(logical_xor, WEFT_XOR)

#define ANY_OPERAND(T, P, MIN, MAX)                                                                                    \
    OPERATION(T, P, add, WEFT_ADD)                                                                                     \
    OPERATION(T, P, mul, WEFT_MUL)                                                                                     \
    OPERATION(T, P, min, MIN) OPERATION(T, P, max, MAX) BUILTIN T sub_group_shuffle(T x, uint lane) {                  \
        return __weft_shuffle_##P(x, lane);                                                                            \
    }                                                                                                                  \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, lane_id() ^ mask); }                 \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, lane_id() - delta); }                \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, lane_id() + delta); }              \
    BUILTIN T sub_group_rotate(T x, int delta) { return sub_group_shuffle_down(x, delta); }                            \
    BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                                               \
        return sub_group_shuffle(x, (lane_id() & -cluster) | ((lane_id() + delta) & (cluster - 1)));                   \
    }                                                                                                                  \
    BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, first_active_lane()); }                     \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }      \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                                            \
        T near = sub_group_shuffle_down(current, delta), far = sub_group_shuffle_down(next, delta);                    \
        return lane_id() + delta < __weft_sub_group_size() ? near : far;                                               \
    }                                                                                                                  \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                                          \
        T near = sub_group_shuffle_up(current, delta), far = sub_group_shuffle_up(previous, delta);                    \
        return lane_id() >= delta ? near : far;                                                                        \
    }

#define INTEGER_OPERAND(T, P, MIN, MAX)                                                                                \
    ANY_OPERAND(T, P, MIN, MAX)                                                                                        \
    OPERATION(T, P, and, WEFT_AND) OPERATION(T, P, or, WEFT_OR) OPERATION(T, P, xor, WEFT_XOR)
FOR_NARROW_OPERANDS(INTEGER_OPERAND)
FOR_WIDE_OPERANDS(INTEGER_OPERAND)
FOR_FLOAT_OPERANDS(ANY_OPERAND)
