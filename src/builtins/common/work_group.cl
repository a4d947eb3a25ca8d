// Work-group functions. Each sub-group combines its lanes into a slot of the group's memory, and the first work-item
// combines the slots. A slot is written only ahead of a function's first barrier, by the sub-group that reads it, and
// the shared result only after that barrier; so one call may follow another with no barrier between them.
#include "builtins/common/group.h"

enum { RESULT_SLOT, BROADCAST_SLOT, FIRST_SUB_GROUP_SLOT };

#define SLOT(T, index) (*(local T *)((local ulong *)__weft_group_memory() + (index)))
#define SUB_GROUP_SLOT(T, index) SLOT(T, FIRST_SUB_GROUP_SLOT + (size_t)(index))
#define ADD(x, y) ((x) + (y))
#define MULTIPLY(x, y) (1u * (x) * (y)) // narrow integers must not overflow as ints
#define AND(x, y) ((x) & (y))
#define OR(x, y) ((x) | (y))
#define XOR(x, y) ((x) ^ (y))

// `gather` leaves in each slot the combination of all earlier sub-groups, and the total in the shared result.
#define OPERATION(T, P, name, op, combine, identity)                                                                   \
    HELPER void gather_##name(T x) {                                                                                   \
        T part = __weft_reduce_##P(x, op, 0);                                                                          \
        if (lane_id() == 0) SUB_GROUP_SLOT(T, sub_group_id()) = part;                                                  \
        __weft_barrier();                                                                                              \
        if (__weft_local_linear_id() == 0) {                                                                           \
            T total = SUB_GROUP_SLOT(T, 0);                                                                            \
            SUB_GROUP_SLOT(T, 0) = identity;                                                                           \
            _Pragma("nounroll") for (uint i = 1; i < sub_groups_of(group_size()); i++) {                               \
                T next = SUB_GROUP_SLOT(T, i);                                                                         \
                SUB_GROUP_SLOT(T, i) = total;                                                                          \
                total = combine(total, next);                                                                          \
            }                                                                                                          \
            SLOT(T, RESULT_SLOT) = total;                                                                              \
        }                                                                                                              \
        __weft_barrier();                                                                                              \
    }                                                                                                                  \
    BUILTIN T work_group_reduce_##name(T x) {                                                                          \
        gather_##name(x);                                                                                              \
        return SLOT(T, RESULT_SLOT);                                                                                   \
    }                                                                                                                  \
    BUILTIN T work_group_scan_inclusive_##name(T x) {                                                                  \
        gather_##name(x);                                                                                              \
        return combine(SUB_GROUP_SLOT(T, sub_group_id()), (T)__weft_scan_inclusive_##P(x, op));                        \
    }                                                                                                                  \
    BUILTIN T work_group_scan_exclusive_##name(T x) {                                                                  \
        gather_##name(x);                                                                                              \
        return combine(SUB_GROUP_SLOT(T, sub_group_id()), (T)__weft_scan_exclusive_##P(x, op));                        \
    }

#define COLLECTIVES(T, P, MIN, MAX, lowest, highest)                                                                   \
    OPERATION(T, P, add, WEFT_ADD, ADD, 0)                                                                             \
    OPERATION(T, P, min, MIN, __builtin_elementwise_min, highest)                                                      \
    OPERATION(T, P, max, MAX, __builtin_elementwise_max, lowest)                                                       \
    HELPER T broadcast_from(T x, uint linear_id) {                                                                     \
        if (__weft_local_linear_id() == linear_id) SLOT(T, BROADCAST_SLOT) = x;                                        \
        __weft_barrier();                                                                                              \
        T result = SLOT(T, BROADCAST_SLOT);                                                                            \
        __weft_barrier();                                                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    BUILTIN T work_group_broadcast(T x, size_t i) { return broadcast_from(x, i); }                                     \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j) {                                                          \
        return broadcast_from(x, j * __weft_local_size(0) + i);                                                        \
    }                                                                                                                  \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) {                                                \
        return work_group_broadcast(x, i, k * __weft_local_size(1) + j);                                               \
    }

#define INTEGER_COLLECTIVES(T, P, MIN, MAX) COLLECTIVES(T, P, MIN, MAX, LOWEST(T), HIGHEST(T))
#define FLOAT_COLLECTIVES(T, P, MIN, MAX) COLLECTIVES(T, P, MIN, MAX, -INFINITY, INFINITY)
FOR_WIDE_OPERANDS(INTEGER_COLLECTIVES)
FOR_FLOAT_OPERANDS(FLOAT_COLLECTIVES)

// SYCL's group algorithms reach these through SPIR-V, where only comparisons have a sign.
#define PRODUCT(T) OPERATION(T, T, mul, WEFT_MUL, MULTIPLY, 1)
#define UNSIGNED_COLLECTIVES(T)                                                                                        \
    PRODUCT(T)                                                                                                         \
    OPERATION(T, T, and, WEFT_AND, AND, HIGHEST(T))                                                                    \
    OPERATION(T, T, or, WEFT_OR, OR, 0)                                                                                \
    OPERATION(T, T, xor, WEFT_XOR, XOR, 0)
FOR_NARROW_OPERANDS(INTEGER_COLLECTIVES)
UNSIGNED_COLLECTIVES(uchar)
UNSIGNED_COLLECTIVES(ushort)
UNSIGNED_COLLECTIVES(uint)
UNSIGNED_COLLECTIVES(ulong)
PRODUCT(half)
PRODUCT(float)
PRODUCT(double)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((uint)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((uint)(predicate != 0)); }
