// The built-ins of generated kernels, for the reference: Clang compiles the kernel as ordinary host code, without
// optimisation, and the runner gives each work-item a thread of control of its own.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t;
typedef uint uint4 __attribute__((ext_vector_type(4)));
typedef uchar uchar4 __attribute__((ext_vector_type(4)));

size_t reference_query(int what, int dimension);
void reference_barrier(void);
// Every work-item of the group calls this. It gives what one of the same sub-group passed, or 0 if there is none.
uint reference_exchange(uint value, uint lane, int sum_below);

#define get_global_id(d) reference_query(0, d)
#define get_local_id(d) reference_query(1, d)
#define get_group_id(d) reference_query(2, d)
#define get_global_size(d) reference_query(3, d)
#define get_local_size(d) reference_query(4, d)
#define get_global_offset(d) reference_query(5, d)
#define barrier(flags) reference_barrier()
#define sub_group_broadcast(value, lane) reference_exchange(value, lane, 0)
#define sub_group_shuffle(value, lane) reference_exchange(value, lane, 0)
#define sub_group_reduce_add(value) reference_exchange(value, 16, 1)
#define sub_group_scan_exclusive_add(value) reference_exchange(value, LID % 16, 1)

#define BUILT_IN static __attribute__((overloadable))
#define EXTREMA(T)                                                                                                     \
    BUILT_IN T min(T a, T b) { return a < b ? a : b; }                                                                 \
    BUILT_IN T max(T a, T b) { return a > b ? a : b; }                                                                 \
    BUILT_IN T clamp(T x, T low, T high) { return min(max(x, low), high); }
EXTREMA(int)
EXTREMA(uint)
BUILT_IN uint abs(int x) { return x < 0 ? -(uint)x : (uint)x; }
BUILT_IN uint rotate(uint x, uint n) { return x << n | x >> -n; }
BUILT_IN uint sub_sat(uint a, uint b) { return a > b ? a - b : 0; }
#define as_uint(x) __builtin_astype(x, uint)
#define as_uchar4(x) __builtin_astype(x, uchar4)

#define ATOMICS(space)                                                                                                 \
    BUILT_IN uint atomic_add(space uint *p, uint x) { return (*p += x) - x; }                                          \
    BUILT_IN uint atomic_sub(space uint *p, uint x) { return (*p -= x) + x; }                                          \
    BUILT_IN void atomic_max(space uint *p, uint x) { *p = max(*p, x); }                                               \
    BUILT_IN void atomic_xor(space uint *p, uint x) { *p ^= x; }
ATOMICS(global)
ATOMICS(local)
