// Loads or stores that the emitter makes together: those of one block that differ only in a constant offset.
#pragma once

#include "compiler/cpu/cost/access_kind.h"
#include "compiler/cpu/vector/emitter.h"

typedef struct {
    Value inst;
    int64_t offset;
    Value vectors[MAX_PARTS]; // what is stored, or what was loaded
} Member;

typedef struct {
    Value base;
    Value first;          // if set, the base in the first lane of the only active part
    const Layout *layout; // of the base
    Type type;
    unsigned size;
    bool stores;
    LIST(Member) members;
    Mask mask; // the lanes that are still to be served
    // If set, each lane's offset from `listed_bases[part]` is in that part's array.
    Value *listed_bases, *listed_offsets;
} Access;

// Consecutive elements, as many as `mask` has lanes.
typedef struct {
    unsigned lane;
    int64_t offset; // of the first, from that lane's base
    Value address, mask;
    bool is_part; // the lanes are those of one part, by the layout and not by a guess
} Run;

// A scalar base with 32-bit offsets, which is what the instructions take; otherwise `base` is a vector.
typedef struct {
    Value base, offsets;
} Addresses;

// groups.c
Access *new_access(const Emitter *e, Value inst);
// Fills the emitter's `groups` for its block.
void group_accesses(Emitter *e);

// memory.c
void emit_access(Emitter *e, Value inst);
Value address_of_lane(Emitter *e, const Access *access, unsigned lane);
// Makes the access for the lanes of its mask, in the best way that its layout allows.
void serve_access(Emitter *e, Access *access);

// runs.c
Value load_run(Emitter *e, const Access *access, Run run);
void store_run(Emitter *e, const Access *access, Run run, Value value);
// The address itself if `active`, else that of memory that does not matter.
Value address_or_spare(Emitter *e, Value active, Value address, uint64_t bytes);

// gathers.c
void gather_or_scatter(Emitter *e, const Access *access, Member *member, unsigned part);
// Whether every lane has an offset of its own from a scalar base.
bool has_own_offsets(const Emitter *e, const Access *access);
// Puts those offsets in memory, which is the quickest way to scalars. In a load, idle lanes get an active one's.
void list_offsets(Emitter *e, Access *access);
// Serves the access after a test for this stride.
void access_by_guess(Emitter *e, Access *access, int64_t stride);

// `bytes` says where in each word its element starts.
Value extract_elements(const Emitter *e, const Access *access, Value words, Value bytes);

// tables.c. The offsets are of 32 bits.
void access_in_registers(Emitter *e, const Access *access, Member *member, unsigned part, Addresses at, Fallback how);

// chunks.c: serves the access by runs and shuffles, unless that costs more than `budget` or is not possible.
bool access_by_chunks(Emitter *e, const Access *access, double budget);

// shuffles.c
typedef struct {
    int source, index; // a source of -1 is "any"
} Pick;
// Builds `count` vectors, each from `lanes` picks, and returns the number of shuffles. Without sources, it only counts.
// `segment` divides `lanes`.
unsigned build_shuffles(const Ir *ir, unsigned lanes, unsigned segment, const Value *sources, const Pick *picks,
                        unsigned count, Value *outputs);

// No alignment is assumed.
static inline Value unaligned(Value access) {
    LLVMSetAlignment(access, 1);
    return access;
}
