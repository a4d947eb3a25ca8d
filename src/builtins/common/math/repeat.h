// Ends a math file: reads it a second time with `real` as double. See real.h.
#if REAL_BITS == 32
#undef REAL_BITS
#undef BY_TYPE
#define REAL_BITS 64
#define BY_TYPE(for_float, for_double) for_double
#include __BASE_FILE__
#endif
