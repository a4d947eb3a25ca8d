// The ranges, events and markers of device-side enqueue. The runtime does the work: see abi/host.h.
#include "builtins/builtin.h"

typedef global void *Host;
typedef global void *Handle;

int __weft_host_enqueue_marker(Host host, Handle queue, uint wait_count, const ulong *waits, ulong *event);
Handle __weft_host_get_default_queue(Host host);
Handle __weft_host_create_user_event(Host host);
void __weft_host_retain_event(Host host, Handle event);
void __weft_host_release_event(Host host, Handle event);
int __weft_host_is_valid_event(Host host, Handle event);
void __weft_host_set_user_event_status(Host host, Handle event, int status);
void __weft_host_capture_event_profiling_info(Host host, Handle event, int name, void *values);

BUILTIN int enqueue_marker(ulong queue, uint wait_count, const ulong *waits, ulong *event) {
    return __weft_host_enqueue_marker(__weft_host(), (Handle)queue, wait_count, waits, event);
}

BUILTIN void retain_event(ulong event) { __weft_host_retain_event(__weft_host(), (Handle)event); }
BUILTIN void release_event(ulong event) { __weft_host_release_event(__weft_host(), (Handle)event); }
BUILTIN bool is_valid_event(ulong event) { return __weft_host_is_valid_event(__weft_host(), (Handle)event); }

BUILTIN void set_user_event_status(ulong event, int status) {
    __weft_host_set_user_event_status(__weft_host(), (Handle)event, status);
}

BUILTIN void capture_event_profiling_info(ulong event, int name, void *values) {
    __weft_host_capture_event_profiling_info(__weft_host(), (Handle)event, name, values);
}

// Only their result types would tell these from OpenCL C's declarations, so they go by their symbols.
Handle default_queue(void) __asm__("_Z17get_default_queuev");
Handle default_queue(void) { return __weft_host_get_default_queue(__weft_host()); }
Handle new_user_event(void) __asm__("_Z17create_user_eventv");
Handle new_user_event(void) { return __weft_host_create_user_event(__weft_host()); }

HELPER ndrange_t make_range(uint dimensions, ulong3 offset, ulong3 size, ulong3 group) {
    return (ndrange_t){
        dimensions, {offset.x, offset.y, offset.z}, {size.x, size.y, size.z}, {group.x, group.y, group.z}};
}

HELPER ulong3 padded_1D(size_t value, ulong rest) { return (ulong3)(value, rest, rest); }
HELPER ulong3 padded_2D(const size_t *values, ulong rest) { return (ulong3)(values[0], values[1], rest); }
HELPER ulong3 padded_3D(const size_t *values, ulong) { return (ulong3)(values[0], values[1], values[2]); }

#define RANGES(N, Sizes)                                                                                               \
    BUILTIN ndrange_t ndrange_##N##D(Sizes size) { return make_range(N, 0, padded_##N##D(size, 1), 0); }               \
    BUILTIN ndrange_t ndrange_##N##D(Sizes size, Sizes group) {                                                        \
        return make_range(N, 0, padded_##N##D(size, 1), padded_##N##D(group, 1));                                      \
    }                                                                                                                  \
    BUILTIN ndrange_t ndrange_##N##D(Sizes offset, Sizes size, Sizes group) {                                          \
        return make_range(N, padded_##N##D(offset, 0), padded_##N##D(size, 1), padded_##N##D(group, 1));               \
    }
RANGES(1, size_t)
RANGES(2, const size_t *)
RANGES(3, const size_t *)
