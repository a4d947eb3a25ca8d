// For the profiler: counts how many lanes are off. To keep that cheap, only a random share of the gangs count, and
// only in blocks that have a mask of their own. abi/profiler.h describes the counters, and the table that ties them to
// source lines.
#include "compiler/cpu/emit/lane_counters.h"

#include "abi/profiler.h"
#include "compiler/ir/subroutines.h"

#include <llvm-c/DebugInfo.h>

enum {
    MAX_COUNTERS = 1024,
    COUNTER_BYTES = MAX_COUNTERS * sizeof(LaneCounter),
    ITERATIONS_GUESS = 16,
    GANGS_PER_SAMPLE = 32
};

struct LaneCounters {
    Map counter_of;   // from a block of the version being emitted, or the counters themselves for its entry
    Value is_counted; // whether the present gang counts
    LIST(const char *) rows;
};

void reserve_lane_counters(Unit *unit) {
    if (!assumes(unit, COUNT_LANES) || !LLVMGetSubprogram(unit->item)) return;
    unit->lane_counters = NEW(unit->ir.arena, struct LaneCounters, 1);
    unit->code->info.lane_counter_offset = unit->local_bytes;
    unit->code->info.lane_counter_count = FIRST_LANE_COUNTER;
    unit->local_bytes += COUNTER_BYTES;
}

// The counters lie just before private memory. Reaching them through its pointer shows that nothing aliases them.
static Value add_to_counter(const Emitter *e, unsigned counter, size_t field, Value amount) {
    int64_t offset = (int64_t)(counter * sizeof(LaneCounter) + field) - COUNTER_BYTES;
    Value address = build_offset(e->ir, LLVMGetParam(e->unit->run, PARAM_PRIVATE), constant_int(e->ir->i64, offset));
    Value total = LLVMBuildAdd(e->builder, LLVMBuildLoad2(e->builder, e->ir->i64, address, ""), amount, "");
    LLVMBuildStore(e->builder, total, address);
    return total;
}

// Steps of the golden ratio spread evenly, and fall in step with no pattern of the gangs.
static Value draw_lot(const Emitter *e) {
    Value lot = add_to_counter(e, 0, 0, LLVMConstInt(e->ir->i64, UINT64_C(0x9e3779b97f4a7c15), false));
    return LLVMBuildICmp(e->builder, LLVMIntULT, lot, constant_int(e->ir->i64, UINT64_MAX / GANGS_PER_SAMPLE), "");
}

static Value count_active(const Emitter *e) {
    const Ir *ir = e->ir;
    Value total = constant_int(ir->i64, 0);
    for (unsigned part = 0; part < e->gang->parts; part++) {
        Value mask = e->mask.part[part];
        Value count = LLVMIsAConstant(mask)
                          ? constant_int(ir->i64, __builtin_popcountll(possible_lanes(mask)))
                          : build_simple_intrinsic(ir, "llvm.ctpop",
                                                   LLVMBuildZExt(e->builder, mask_bits(ir, mask), ir->i64, ""), NULL);
        total = LLVMBuildAdd(e->builder, total, count, "");
    }
    return total;
}

// Returns the counter's number plus 1, or 0 if there is no room.
static uintptr_t start_counter(const Emitter *e) {
    uint32_t *count = &e->unit->code->info.lane_counter_count;
    if (*count == MAX_COUNTERS) return 0;
    LLVMBasicBlockRef counting = new_block(e->ir, "count"), after = new_block(e->ir, "counted");
    expect_branch(e->ir, LLVMBuildCondBr(e->builder, e->unit->lane_counters->is_counted, counting, after), false);
    LLVMPositionBuilderAtEnd(e->builder, counting);
    Value idle = LLVMBuildSub(e->builder, constant_int(e->ir->i64, e->gang->size), count_active(e), "");
    add_to_counter(e, *count, offsetof(LaneCounter, offered), constant_int(e->ir->i64, e->gang->size));
    if (!LLVMIsNull(idle)) add_to_counter(e, *count, offsetof(LaneCounter, idle), idle);
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    return ++*count;
}

static const char *path_of(const Ir *ir, Value inst) {
    unsigned folder_length, length;
    const char *folder = LLVMGetDebugLocDirectory(inst, &folder_length), *name = LLVMGetDebugLocFilename(inst, &length);
    if (!folder_length || *name == '/') return arena_printf(ir->arena, "%.*s", length, name);
    return arena_printf(ir->arena, "%.*s/%.*s", folder_length, folder, length, name);
}

static void add_rows(const Emitter *e, unsigned counter, const Block *owner) {
    uint64_t repeats = 1;
    for (unsigned depth = owner ? loop_depth(owner) : 0; depth < loop_depth(e->block) && repeats < UINT32_MAX; depth++)
        repeats *= ITERATIONS_GUESS;
    Value first = NULL;
    uint64_t weight = 0;
    EACH_IN_BLOCK(inst, e->block->ref) {
        if (!first && LLVMGetDebugLocLine(inst)) first = inst;
        if (!first) continue;
        weight += repeats;
        Value next = LLVMGetNextInstruction(inst);
        unsigned line = LLVMGetDebugLocLine(first);
        if (next && LLVMGetDebugLocLine(next) == line) continue;
        PUSH(e->ir->arena, e->unit->lane_counters->rows,
             arena_printf(e->ir->arena, "%u %llu %u %s\n", counter, (unsigned long long)weight, line,
                          path_of(e->ir, first)));
        first = NULL, weight = 0;
    }
}

void count_lanes(const Emitter *e) {
    struct LaneCounters *counters = e->unit->lane_counters;
    if (!counters || is_subroutine(e->plan->function)) return;
    const Flow *flow = flow_of(e->plan, e->block);
    const Block *owner = flow->mask_source != MASK_SHARED ? e->block : flow->mask_owner;
    const void *key = owner ? (const void *)owner : counters;
    if (!e->block->index) counters->is_counted = draw_lot(e);
    if (owner == e->block || !e->block->index)
        map_put(e->ir->arena, &counters->counter_of, key, (void *)(e->block->cold ? 0 : start_counter(e)));
    uintptr_t counter = (uintptr_t)map_get(&counters->counter_of, key);
    if (counter && !e->block->cold) add_rows(e, counter - 1, owner);
}

void describe_lane_counters(const Unit *unit) {
    if (!unit->lane_counters) return;
    Bytes text = {0};
    for (uint32_t i = 0; i < unit->lane_counters->rows.count; i++)
        bytes_printf(&text, "%s", unit->lane_counters->rows.items[i]);
    Value contents = LLVMConstStringInContext2(unit->ir.context, text.data, text.size, false);
    Value table = LLVMAddGlobal(unit->ir.module, LLVMTypeOf(contents), "weft_lane_table");
    LLVMSetInitializer(table, contents);
    LLVMSetGlobalConstant(table, true);
    LLVMSetSection(table, LANE_TABLE_SECTION);
    bytes_free(&text);
}
