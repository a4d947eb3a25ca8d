// Ids, barriers, and the functions of groups and sub-groups.
#pragma once

#define get_global_id(d) reference_size(GLOBAL_ID, d)
#define get_local_id(d) reference_size(LOCAL_ID, d)
#define get_group_id(d) reference_size(GROUP_ID, d)
#define get_global_size(d) reference_size(GLOBAL_SIZE, d)
#define get_local_size(d) reference_size(LOCAL_SIZE, d)
#define get_enqueued_local_size(d) reference_size(ENQUEUED_SIZE, d)
#define get_num_groups(d) reference_size(GROUP_COUNT, d)
#define get_global_offset(d) reference_size(GLOBAL_OFFSET, d)
#define get_work_dim() reference_number(DIMENSIONS)
#define get_local_linear_id() ((size_t)reference_number(LINEAR_ID))
#define get_max_sub_group_size() min(reference_number(SUB_GROUP_SIZE), reference_number(GROUP_ITEMS))
#define get_sub_group_id() (reference_number(LINEAR_ID) / reference_number(SUB_GROUP_SIZE))
#define get_sub_group_local_id() (reference_number(LINEAR_ID) % reference_number(SUB_GROUP_SIZE))
#define FIRST_OF_SUB_GROUP (reference_number(LINEAR_ID) - get_sub_group_local_id())
#define get_sub_group_size() min(reference_number(SUB_GROUP_SIZE), reference_number(GROUP_ITEMS) - FIRST_OF_SUB_GROUP)

BUILTIN size_t get_global_linear_id(void) {
    size_t id = 0;
    for (uint d = 3; d-- > 0;) id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return id;
}

#define barrier(...) reference_meet(MEET_GROUP, 0)
#define work_group_barrier(...) reference_meet(MEET_GROUP, 0)
#define sub_group_barrier(...) reference_meet(MEET_SUB_GROUP, 0)

// Folds the values of the work-items that came, from `first` up to `end`.
#define FOLD(T, U, name, meeting, first, end, identity, step, ...)                                                     \
    BUILTIN T name(T x __VA_OPT__(, ) __VA_ARGS__) {                                                                   \
        reference_meet(meeting, as_##U(x));                                                                            \
        T a = identity;                                                                                                \
        for (uint i = first, last = end; i < last; i++) {                                                              \
            if (!reference_came(i)) continue;                                                                          \
            T b = as_##T((U)reference_value(i));                                                                       \
            a = step;                                                                                                  \
        }                                                                                                              \
        return a;                                                                                                      \
    }

#define FOLDS(T, U, prefix, op, meeting, first, count, ...)                                                            \
    FOLD(T, U, prefix##_reduce_##op, meeting, first, first + count, __VA_ARGS__)                                       \
    FOLD(T, U, prefix##_scan_inclusive_##op, meeting, first, reference_number(LINEAR_ID) + 1, __VA_ARGS__)             \
    FOLD(T, U, prefix##_scan_exclusive_##op, meeting, first, reference_number(LINEAR_ID), __VA_ARGS__)

#define FIRST_OF_CLUSTER (reference_number(LINEAR_ID) / cluster * cluster)
#define OPERATION(T, U, op, ...)                                                                                       \
    FOLDS(T, U, work_group, op, MEET_GROUP, 0, reference_number(GROUP_ITEMS), __VA_ARGS__)                             \
    FOLDS(T, U, sub_group, op, MEET_SUB_GROUP, FIRST_OF_SUB_GROUP, get_sub_group_size(), __VA_ARGS__)                  \
    FOLDS(T, U, sub_group_non_uniform, op, MEET_ACTIVE, FIRST_OF_SUB_GROUP, get_sub_group_size(), __VA_ARGS__)         \
    FOLD(T, U, sub_group_clustered_reduce_##op, MEET_ACTIVE, FIRST_OF_CLUSTER, i + cluster, __VA_ARGS__, uint cluster)

#define EXCHANGE(T, U, name, meeting, item)                                                                            \
    BUILTIN T name(T x, uint n) {                                                                                      \
        reference_meet(meeting, as_##U(x));                                                                            \
        return as_##T((U)reference_value(item));                                                                       \
    }

#define COLLECTIVES(T, U, least, greatest, Wide)                                                                       \
    OPERATION(T, U, add, 0, (Wide)a + b)                                                                               \
    OPERATION(T, U, mul, 1, ((Wide)a) * b)                                                                             \
    OPERATION(T, U, min, greatest, b < a ? b : a)                                                                      \
    OPERATION(T, U, max, least, b > a ? b : a)                                                                         \
    EXCHANGE(T, U, work_group_broadcast, MEET_GROUP, n)                                                                \
    EXCHANGE(T, U, sub_group_broadcast, MEET_SUB_GROUP, FIRST_OF_SUB_GROUP + n)                                        \
    EXCHANGE(T, U, sub_group_shuffle, MEET_ACTIVE, FIRST_OF_SUB_GROUP + n)                                             \
    EXCHANGE(T, U, sub_group_shuffle_xor, MEET_ACTIVE, reference_number(LINEAR_ID) ^ n)                                \
    FOLD(T, U, sub_group_broadcast_first, MEET_ACTIVE, FIRST_OF_SUB_GROUP, i + get_sub_group_size(), 0, (last = 0, b))

#define INTEGER_COLLECTIVES(T, U, least, greatest, Wide)                                                               \
    COLLECTIVES(T, U, least, greatest, ulong)                                                                          \
    OPERATION(T, U, and, -1, (a & b)) OPERATION(T, U, or, 0, a | b) OPERATION(T, U, xor, 0, a ^ b)
#define REAL_COLLECTIVES(T, U, least, greatest, Signed) COLLECTIVES(T, U, least, greatest, T)
EACH_INTEGER(INTEGER_COLLECTIVES)
EACH_REAL(REAL_COLLECTIVES)

#define work_group_any(x) work_group_reduce_or(!!(x))
#define work_group_all(x) work_group_reduce_and(!!(x))
#define sub_group_any(x) sub_group_reduce_or(!!(x))
#define sub_group_all(x) sub_group_reduce_and(!!(x))
#define sub_group_elect() (sub_group_broadcast_first(get_sub_group_local_id()) == get_sub_group_local_id())
#define sub_group_ballot(x)                                                                                            \
    as_uint4((ulong2)(sub_group_non_uniform_reduce_or((ulong) !!(x) << get_sub_group_local_id()), 0))
