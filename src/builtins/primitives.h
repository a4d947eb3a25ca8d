// What the built-in library asks of the compiler. Built-ins are written for one work-item, then inlined and widened.
#pragma once

#define PURE __attribute__((const))
#define CONVERGENT __attribute__((convergent))

// A rare path that is not inlined or widened: each active lane calls it in turn. It takes and returns scalars and
// pointers, and uses no primitive from the sections on work-items, groups and sub-groups.
#define COLD __attribute__((noinline, cold))

// ---- Work-items ----
// `dimension` is a literal 0, 1 or 2.
PURE uint __weft_work_dim(void);
PURE ulong __weft_global_id(uint dimension);
PURE ulong __weft_global_size(uint dimension);
PURE ulong __weft_global_offset(uint dimension);
PURE ulong __weft_local_id(uint dimension);
PURE ulong __weft_local_size(uint dimension);
PURE ulong __weft_enqueued_local_size(uint dimension);
PURE ulong __weft_group_id(uint dimension);
PURE ulong __weft_group_count(uint dimension);
PURE uint __weft_local_linear_id(void);

// The `host` field of the launch, for the runtime's __weft_host_ functions. Each active lane calls those in turn.
PURE global void *__weft_host(void);

// 0 for a private address, 1 for a global one, 3 for a local one.
PURE uint __weft_address_space(ulong address);

// ---- Groups ----
// One thread runs a whole group, so this orders all memory within the group.
CONVERGENT void __weft_barrier(void);

// Local memory for the library: 8 bytes for each work-item of the group, and 64 more.
PURE local void *__weft_group_memory(void);

// ---- Sub-groups ----
// A sub-group is this many consecutive linear local ids: a power of two from 4 to 64, constant at compile time.
// Its work-items run in lockstep.
PURE uint __weft_sub_group_size(void);

// Bit i is set if lane i of this sub-group is active and its predicate is not 0.
CONVERGENT ulong __weft_ballot(int predicate);

// `op` and `cluster` must fold to constants. Only active lanes take part. Logical operations are bitwise ones on 0
// or 1.
enum { WEFT_ADD, WEFT_MUL, WEFT_SMIN, WEFT_SMAX, WEFT_UMIN, WEFT_UMAX, WEFT_AND, WEFT_OR, WEFT_XOR };

// For floating-point types, WEFT_SMIN and WEFT_SMAX are fmin and fmax. A `cluster` of 0 is the whole sub-group.
// A shuffle takes `lane` modulo the sub-group size; an inactive lane gives what it computed while active.
#define SUB_GROUP_PRIMITIVES(T)                                                                                        \
    CONVERGENT T __weft_shuffle_##T(T value, uint lane);                                                               \
    CONVERGENT T __weft_reduce_##T(T value, int op, uint cluster);                                                     \
    CONVERGENT T __weft_scan_inclusive_##T(T value, int op);                                                           \
    CONVERGENT T __weft_scan_exclusive_##T(T value, int op);
SUB_GROUP_PRIMITIVES(uchar)
SUB_GROUP_PRIMITIVES(ushort)
SUB_GROUP_PRIMITIVES(uint)
SUB_GROUP_PRIMITIVES(ulong)
SUB_GROUP_PRIMITIVES(half)
SUB_GROUP_PRIMITIVES(float)
SUB_GROUP_PRIMITIVES(double)

// ---- Arithmetic ----
// These fold to constants before any tier is chosen.
PURE int __weft_has_fma(void);       // llvm.fma is one instruction, and llvm.fmuladd is fused
PURE int __weft_has_scale(void);     // the target has the primitives at the end of this file
PURE int __weft_estimate_bits(void); // 14 or 11: the relative error of the estimates is below 2^-bits

// Whether x is a constant of the source, once all calls are inlined. Every tier gets the same answer.
PURE int __weft_is_literal(double x);

// With 11 bits, a denormal argument counts as 0 and a denormal result becomes 0. With 14 bits, both are kept.
PURE float __weft_reciprocal_estimate(float x);
PURE float __weft_rsqrt_estimate(float x);

// These exist only where __weft_has_scale() holds, and handle every special value.
PURE float __weft_scale_float(float x, float n); // x * 2^floor(n), rounded once
PURE float __weft_exponent_float(float x);       // logb(x)
PURE float __weft_mantissa_float(float x);       // |x| scaled into [1, 2); 1 for zero and infinity
PURE double __weft_rsqrt_estimate_double(double x);
PURE double __weft_scale_double(double x, double n);
PURE double __weft_exponent_double(double x);
PURE double __weft_mantissa_double(double x);
// The same mantissa, but NaN for x < 0.
PURE float __weft_positive_mantissa_float(float x);
PURE double __weft_positive_mantissa_double(double x);
// The entry that the low bits of `key` select, from a table of 32 floats or 16 doubles that is named in the call.
PURE float __weft_pick_float(float key, constant float *table);
PURE double __weft_pick_double(double key, constant double *table);
