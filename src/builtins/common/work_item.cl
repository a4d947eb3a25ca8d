// Ids and sizes of work-items, groups and sub-groups.
#include "builtins/common/group.h"

#define QUERY(name, primitive, otherwise)                                                                              \
    BUILTIN size_t name(uint d) {                                                                                      \
        return d == 0 ? primitive(0) : d == 1 ? primitive(1) : d == 2 ? primitive(2) : otherwise;                      \
    }
QUERY(get_global_id, __weft_global_id, 0)
QUERY(get_global_size, __weft_global_size, 1)
QUERY(get_global_offset, __weft_global_offset, 0)
QUERY(get_local_id, __weft_local_id, 0)
QUERY(get_local_size, __weft_local_size, 1)
QUERY(get_enqueued_local_size, __weft_enqueued_local_size, 1)
QUERY(get_group_id, __weft_group_id, 0)
QUERY(get_num_groups, __weft_group_count, 1)

BUILTIN uint get_work_dim(void) { return __weft_work_dim(); }
BUILTIN size_t get_local_linear_id(void) { return __weft_local_linear_id(); }

#define FROM_OFFSET(d) (__weft_global_id(d) - __weft_global_offset(d))
BUILTIN size_t get_global_linear_id(void) {
    return (FROM_OFFSET(2) * __weft_global_size(1) + FROM_OFFSET(1)) * __weft_global_size(0) + FROM_OFFSET(0);
}

BUILTIN uint get_sub_group_id(void) { return sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return lane_id(); }
BUILTIN uint get_sub_group_size(void) { return lane_count(); }
BUILTIN uint get_max_sub_group_size(void) { return __weft_sub_group_size(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_of(group_size()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_of(__weft_enqueued_local_size(0) * __weft_enqueued_local_size(1) * __weft_enqueued_local_size(2));
}
