// From the generic address space to a named one.
#include "builtins/builtin.h"

enum { PRIVATE_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

HELPER bool is_in(const void *pointer, uint space) { return __weft_address_space((ulong)pointer) == space; }

global void *__to_global(void *pointer) { return is_in(pointer, GLOBAL_SPACE) ? (global void *)pointer : 0; }
local void *__to_local(void *pointer) { return is_in(pointer, LOCAL_SPACE) ? (local void *)pointer : 0; }
private
void *__to_private(void *pointer) { return is_in(pointer, PRIVATE_SPACE) ? (private void *)pointer : 0; }

BUILTIN cl_mem_fence_flags get_fence(void *pointer) {
    return is_in(pointer, LOCAL_SPACE) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
