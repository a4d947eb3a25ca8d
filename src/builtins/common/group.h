// A work-item's place in its group and sub-group.
#pragma once

#include "builtins/builtin.h"

HELPER uint group_size(void) {
    return (uint)__weft_local_size(0) * (uint)__weft_local_size(1) * (uint)__weft_local_size(2);
}

HELPER uint sub_groups_of(uint items) { return (items + __weft_sub_group_size() - 1) / __weft_sub_group_size(); }
HELPER uint sub_group_id(void) { return __weft_local_linear_id() / __weft_sub_group_size(); }
HELPER uint lane_id(void) { return __weft_local_linear_id() & (__weft_sub_group_size() - 1); }

// The last sub-group of a group may be short.
HELPER uint lane_count(void) {
    return __builtin_elementwise_min(__weft_sub_group_size(), group_size() - sub_group_id() * __weft_sub_group_size());
}

// F(type, the type that sub-group primitives take for it, its minimum, its maximum)
#define FOR_NARROW_OPERANDS(F)                                                                                         \
    F(char, uchar, WEFT_SMIN, WEFT_SMAX)                                                                               \
    F(uchar, uchar, WEFT_UMIN, WEFT_UMAX) F(short, ushort, WEFT_SMIN, WEFT_SMAX) F(ushort, ushort, WEFT_UMIN, WEFT_UMAX)
#define FOR_WIDE_OPERANDS(F)                                                                                           \
    F(int, uint, WEFT_SMIN, WEFT_SMAX)                                                                                 \
    F(uint, uint, WEFT_UMIN, WEFT_UMAX) F(long, ulong, WEFT_SMIN, WEFT_SMAX) F(ulong, ulong, WEFT_UMIN, WEFT_UMAX)
#define FOR_FLOAT_OPERANDS(F)                                                                                          \
    F(half, half, WEFT_SMIN, WEFT_SMAX) F(float, float, WEFT_SMIN, WEFT_SMAX) F(double, double, WEFT_SMIN, WEFT_SMAX)
