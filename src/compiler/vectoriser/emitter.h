// Emits the vector code of a plan at the builder's position. Values that cross a join pass through variables, which a
// later pass promotes to registers.
#pragma once

#include "compiler/vectoriser/plan.h"

typedef struct {
    Value part[MAX_PARTS];
} Mask;

typedef struct {
    Plan *plan;
    Unit *unit;
    Gang *gang;
    const Ir *ir;
    LLVMBuilderRef builder;

    const Block *block; // the one being emitted
    Mask mask;
    bool may_be_empty;
    bool is_fallback;              // this code is for when a guess fails
    unsigned first_part, end_part; // the batch being emitted

    Value unchecked;              // the conjunction of the bets made since the last test, or NULL
    LLVMBasicBlockRef bail;       // where a lost bet leads
    Value next_region;            // a variable
    const uint64_t *slot_offsets; // from the gang's private memory
    Value spare;                  // memory that stands in for what idle lanes would access
    Value lane_memory[2];         // vectors that a loop over lanes reads
    Map groups;                   // of the loads and stores of this block
} Emitter;

// control.c. `params` holds the first lane's value of each parameter.
void emit_plan(Emitter *e, const Value *params, const Mask *entry);

// batches.c: all of the block but its phis and its branch.
void emit_body(Emitter *e);

static inline bool in_batch(const Emitter *e, unsigned part) { return e->first_part <= part && part < e->end_part; }
static inline bool leads_in_batch(const Emitter *e, const Layout *layout, unsigned class) {
    return in_batch(e, layout->leader[class] / e->gang->lanes);
}

// values.c
Value lane_value(Emitter *e, Value value, unsigned lane);
Value vector_value(Emitter *e, Value value, unsigned part);
// As lane_value, but it extracts only the offset where the base is a scalar.
Value lane_address(Emitter *e, Value pointer, unsigned lane);
// Returns the array for the caller to fill: a scalar for each class, or a vector for each part that is its own twin.
Value *define(Emitter *e, Value inst);
// Defines a value from a vector for each part that is its own twin, whatever its form.
void define_from_vectors(Emitter *e, Value inst, const Value *vectors);
// The types of what `define` holds; NULL for the parts that have twins.
unsigned held_count(const Gang *gang, Shape shape, Type type);
Type held_type(const Gang *gang, Shape shape, Type type, unsigned index);
// Writes a value to variables that hold `shape`; with a mask, only its lanes change.
void assign(Emitter *e, const Value *variables, Shape shape, Value value, const Mask *blend);
void define_from_variables(Emitter *e, Value inst, const Value *variables);

static inline Type vector_of(const Emitter *e, Type element) { return LLVMVectorType(element, e->gang->lanes); }
Value splat(const Ir *ir, Value scalar, unsigned count);
// An index of -1 is "any". `b` may be NULL.
Value shuffle(const Ir *ir, Value a, Value b, const int *indices, unsigned count);

// masks.c
Value mask_and(const Ir *ir, Value a, Value b);
Value mask_or(const Ir *ir, Value a, Value b);
Value mask_from_bits(const Ir *ir, uint64_t bits, unsigned count);
// Bit i is set unless lane i is known to be off.
uint64_t possible_lanes(Value mask);
bool is_full(Value mask);
Value mask_bits(const Ir *ir, Value mask);
// 0 if there is none.
Value last_active_lane(const Ir *ir, Value mask);
Value any_lane(const Emitter *e, const Mask *mask);
// Whether a lane of this class is active, as an i1.
Value any_in_class(const Emitter *e, const Mask *mask, const Layout *layout, unsigned class);
// For each part that is its own twin, the lanes that are active in it or in a twin; the others, and those outside the
// batch, are off.
Mask merge_twins(const Emitter *e, const Layout *layout);

// operations.c
void emit_instruction(Emitter *e, Value inst);
// One lane's work; `in` holds the operands.
Value build_scalar(Emitter *e, Value inst, Value *in);

// division.c: works on scalars and vectors, and never traps. `scalar_divisor` is given if all lanes share it.
Value build_division(Emitter *e, LLVMOpcode opcode, Value dividend, Value divisor, Value scalar_divisor);

// bets.c
void note_bet(Emitter *e, Value inst);
// Leaves for the general version if a bet made so far is lost.
void check_bets(Emitter *e);

// memory.c
void group_accesses(Emitter *e);
void emit_access(Emitter *e, Value inst);

// lanes.c
void emit_per_lane(Emitter *e, Value inst);
// Visits the set bits of an integer, from the lowest.
typedef struct {
    Value lane, left;
    LLVMBasicBlockRef after;
} LaneLoop;
LaneLoop open_lane_loop(const Ir *ir, Value bits);
void close_lane_loop(const Ir *ir, LaneLoop loop);

// collectives.c
typedef enum { FOLD_ADD, FOLD_MUL, FOLD_SMIN, FOLD_SMAX, FOLD_UMIN, FOLD_UMAX, FOLD_AND, FOLD_OR, FOLD_XOR } Fold;
Value fold_identity(Fold fold, Type type);
Value build_fold(const Ir *ir, Fold fold, Value a, Value b);
// Every lane gets the result for its cluster.
Value build_reduction(const Ir *ir, Fold fold, Value vector, unsigned cluster);
Value build_scan(const Ir *ir, Fold fold, Value vector, bool inclusive);
void emit_sub_group_call(Emitter *e, Value call);

// atomics.c
bool find_fold(Value inst, Fold *fold);
// Whether no other thread can reach what it updates.
bool is_plain_atomic(const Unit *unit, Value inst);
bool emit_combined_atomic(Emitter *e, Value inst);
Value build_atomic(Emitter *e, Value inst, Value *in);
