// All that depends on the instruction set.
#pragma once

#include "abi/cpu_level.h"
#include "compiler/unit.h"

enum { CACHE_LINE_BYTES = 64, MAX_TABLE_BYTES = 1024 };

// x86.c: what each level can do.
bool has_fused_multiply_add(CpuLevel level);
bool has_cheap_masks(CpuLevel level);
bool has_gathers(CpuLevel level);
bool has_scatters(CpuLevel level, unsigned size);
// The most bytes in which permuting finds words of this size sooner than gathering.
unsigned table_limit(CpuLevel level, unsigned lanes, unsigned word_bytes);
int estimate_bits(CpuLevel level);
unsigned vector_register_count(CpuLevel level);
// In cycles.
double gather_cost(CpuLevel level, unsigned lanes, unsigned size, bool stores, bool masked);

// The machine is kept for the life of the process.
LLVMTargetMachineRef target_machine(CpuLevel level, bool quick);
// How many of the code generator's optimisations run: the essential ones, those that take linear time, or all.
typedef enum { EFFORT_QUICK, EFFORT_LINEAR, EFFORT_FULL } Effort;
void set_effort(Effort effort);
void set_target_attributes(const Unit *unit, Value function);
// One of the library's arithmetic primitives, on scalars or vectors of any length; NULL for any other name.
Value build_target_operation(Unit *unit, const char *name, Value *in);
// Picks words of 32 or 64 bits from native vectors of them, by any number of indices of the same width.
Value build_table_permutation(Unit *unit, Value *pieces, unsigned count, Value indices);
// The address is aligned to a vector.
void build_streaming_store(Unit *unit, Value address, Value value);
void build_streaming_fence(Unit *unit);

// conversions.c: from floating point to integers of 32 or 64 bits, with the hardware's result for every input.
const char *conversion_primitive(bool is_wide, bool has_sign);
bool is_conversion_primitive(const char *name);
// On a scalar or a vector. Vectors keep a primitive, which `expose_conversion` replaces once no IR pass can fold it.
Value build_conversion(const Unit *unit, const char *name, Value x);
void expose_conversion(const Ir *ir, Value inst);

// spills.c: remarks on the lines that spill most in the deepest loops.
void remark_on_spills(Unit *unit, const char *assembly);

// prepare.c
bool prepare_for_selection(Unit *unit);

// emit.c
void retarget_module(Unit *unit);
bool optimise_vector_code(Unit *unit);
bool emit_code(Unit *unit);
