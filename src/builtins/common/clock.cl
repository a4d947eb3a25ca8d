// cl_khr_kernel_clock: one counter serves every scope.
#include "builtins/builtin.h"

#define CLOCK(scope)                                                                                                   \
    BUILTIN ulong clock_read_##scope(void) { return __builtin_readcyclecounter(); }                                    \
    BUILTIN uint2 clock_read_hilo_##scope(void) {                                                                      \
        ulong ticks = clock_read_##scope();                                                                            \
        return (uint2)((uint)ticks, (uint)(ticks >> 32));                                                              \
    }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
