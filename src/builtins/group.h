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
