// The state of one compilation, which each pass of the pipeline advances.
//
// The passes work on the *item function*: the code of one work-item, with everything inlined. Its parameters are
// those below, then one pointer for each root.
#pragma once

#include "abi/cpu_level.h"
#include "compiler/ir.h"
#include "compiler/pipeline.h"
#include "util/map.h"

#include <llvm-c/TargetMachine.h>

enum {
    PARAM_LAUNCH,
    PARAM_ARGS,
    PARAM_LOCAL,
    PARAM_SCRATCH,
    PARAM_PRIVATE,                 // the private memory of the gang
    PARAM_GROUP,                   // three group ids, unless groups are merged
    PARAM_COORD = PARAM_GROUP + 3, // three local ids; or one linear one; or, if groups are merged, global ones
    PARAM_LANE = PARAM_COORD + 3,  // the work-item's place in its gang
    PARAM_GANG_SIZE,
    PARAM_ROOTS,
};

#define PROGRAM_PREFIX "program." // of the functions that are not built-ins
#define GANG_FUNCTION_PREFIX "weft.gang."
#define BARRIER_FUNCTION GANG_FUNCTION_PREFIX "barrier"
#define PRIVATE_BYTES_FUNCTION "weft.private_bytes"     // the size of the gang's private memory, until it is laid out
#define SAVE_FUNCTION GANG_FUNCTION_PREFIX "save"       // (slot, value): keeps a value for the gang's later regions
#define RESTORE_FUNCTION GANG_FUNCTION_PREFIX "restore" // (slot)
#define CONTINUE_FUNCTION                                                                                              \
    GANG_FUNCTION_PREFIX "continue" // (region): the group goes on there once all its gangs are through

// On an access to an interleaved private array: where the array starts for one work-item, and its length.
#define ROWS_METADATA "weft.rows"

enum { MAX_GANG_SIZE = 256, MAX_PARTS = 32, MAX_PRIVATE_BYTES = 64 << 20 };

// See vectoriser/tallies.h.
typedef struct {
    Value identity; // NULL if there is no tally
    LLVMAtomicRMWBinOp operation;
    uint64_t offset; // in scratch memory
} Tally;

// A piece of memory that the item function reaches through a parameter of its own.
typedef struct {
    enum { ROOT_BUFFER, ROOT_LOCAL_ARGUMENT, ROOT_LOCAL_VARIABLE, ROOT_GROUP_MEMORY } kind;
    uint64_t offset; // in the argument block, or for variables in scratch memory
    uint64_t bytes;  // or 0 if that is unknown
    bool distinct;   // no other pointer reaches what is written through it
    bool large;
    bool read; // whether the kernel may load from it
    unsigned argument;
    Tally tally;
} Root;

typedef struct {
    unsigned lanes, parts;
    unsigned tile[3];
    unsigned fastest; // the dimension along which lanes are neighbours
    unsigned inner;   // the dimension along which gangs follow each other
} GangForm;

typedef struct {
    Ir ir;
    const CodeRequest *request;
    const VariantKey *key;
    Code *code;
    Bytes *log;
    LLVMTargetMachineRef machine;
    bool verifies; // WEFT_VERIFY is set

    Value item; // the kernel, until the item function is built
    LIST(Root) roots;
    bool has_barriers, has_sub_groups, has_local_memory;
    bool waits_for_lanes;   // a work-item may wait for one that lockstep would hold back
    bool one_lane;          // a gang is one work-item, and the code stays as the kernel has it
    bool keeps_vectors;     // the kernel's vector types stay whole, so a part is one work-item
    unsigned vector_bytes;  // of the vector type that the kernel mostly works on, or 0
    uint64_t extent[3];     // of the coordinates, or 0 where it is unknown
    uint64_t local_bytes;   // of scratch memory, at its start
    uint64_t private_bytes; // for each work-item
    GangForm gang;
    ValueList regions; // functions like the item function; the first is where the kernel starts
    Value run;         // the vector code
    LIST(Type) slots;  // what regions hand to one another
    struct LaneCounters *lane_counters;
} Unit;

static inline Value item_param(const Unit *unit, unsigned index) { return LLVMGetParam(unit->item, index); }
static inline bool assumes(const Unit *unit, uint32_t assumption) { return unit->key->assumptions & assumption; }
static inline uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

static inline bool gang_is_group(const Unit *unit, const GangForm *gang) {
    for (unsigned d = 0; d < 3; d++)
        if (!unit->extent[d] || unit->extent[d] > gang->tile[d]) return false;
    return !unit->code->info.merges_groups;
}

bool is_sub_group_call(const char *callee);

// Logs an error, and returns false.
bool refuse(Unit *unit, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Records what costs speed at an instruction.
void remark(Unit *unit, Value inst, const char *kind, const char *text);
// Runs stock passes on one function, or on the module if `function` is NULL.
bool run_stock_passes(Unit *unit, Value function, const char *passes);
// Returns its offset in scratch memory.
uint64_t reserve_local(Unit *unit, uint64_t bytes, uint64_t alignment);
// Asks tier 2 to assume the size of the buffer that a pointer is in.
void want_buffer_size(Unit *unit, Value pointer);
// The position of a parameter, or -1 for any other value.
int param_index(Value value);
// The root that a parameter stands for, or NULL.
const Root *root_of_param(const Unit *unit, Value value);
// The one root that a pointer is in, or NULL.
const Root *root_of_pointer(const Unit *unit, Value pointer);
