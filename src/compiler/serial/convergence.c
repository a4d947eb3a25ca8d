// Lets the runtime tell which lanes of a sub-group are together. Each call that may lead to a collective gets a
// position in its function; a lane that has branched ahead waits, because the lanes with the earliest positions go
// first.
#include "compiler/analysis/cfg.h"
#include "compiler/serial/serial.h"

Collective collective_of(Value call) {
    static const char *const prefixes[] = {[COLLECTIVE_BALLOT] = "__weft_ballot",
                                           [COLLECTIVE_SHUFFLE] = "__weft_shuffle_",
                                           [COLLECTIVE_REDUCE] = "__weft_reduce_",
                                           [COLLECTIVE_SCAN_INCLUSIVE] = "__weft_scan_inclusive_",
                                           [COLLECTIVE_SCAN_EXCLUSIVE] = "__weft_scan_exclusive_"};
    for (Collective kind = COLLECTIVE_BALLOT; kind < COUNT_OF(prefixes); kind++)
        if (has_prefix(callee_name(call), prefixes[kind])) return kind;
    return COLLECTIVE_REJOIN;
}

// The set holds the calls that may lead to a collective, and the functions that make them.
static void add_call(Arena *arena, Map *converging, Value call) {
    Value function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    map_put(arena, converging, call, call);
    if (map_get(converging, function)) return;
    map_put(arena, converging, function, function);
    EACH_USE(use, function)
        if (LLVMIsACallInst(LLVMGetUser(use))) add_call(arena, converging, LLVMGetUser(use));
}

static void surround(const Ir *ir, Value call, unsigned block, uint32_t index) {
    build_before(ir, call);
    build_named_call(ir, "__weft_host_enter", ir->none, (Value[]){constant_int(ir->i64, (int64_t)block << 32 | index)},
                     1);
    LLVMPositionBuilderBefore(ir->builder, LLVMGetNextInstruction(call));
    build_named_call(ir, "__weft_host_leave", ir->none, NULL, 0);
}

// Otherwise a lane that skips a collective would come first again in the next iteration.
static void rejoin_at_latches(const Ir *ir, const Loop *loop) {
    const BlockList *entries = &loop->header->predecessors;
    Value zero = constant_int(ir->i64, 0), args[] = {constant_int(ir->i64, COLLECTIVE_REJOIN), zero, zero, zero, zero};
    for (uint32_t i = 0; i < entries->count; i++) {
        if (!loop_contains(loop, entries->items[i])) continue;
        build_before(ir, LLVMGetBasicBlockTerminator(entries->items[i]->ref));
        Value call = build_named_call(ir, "__weft_host_collective", ir->i64, args, COUNT_OF(args));
        surround(ir, call, loop->last, UINT32_MAX - loop->depth);
    }
}

static void mark_function(const Ir *ir, const Map *converging, Value function) {
    const Cfg *cfg = analyse_cfg(ir->arena, function);
    Map loops = {0};
    for (uint32_t i = 0, index = 0; i < cfg->blocks.count; i++) {
        const Block *block = cfg->blocks.items[i];
        EACH_IN_BLOCK(inst, block->ref) {
            if (!map_get(converging, inst)) continue;
            surround(ir, inst, block->index, index++);
            for (const Loop *loop = block->loop; loop && !map_get(&loops, loop); loop = loop->parent) {
                map_put(ir->arena, &loops, loop, loop);
                rejoin_at_latches(ir, loop);
            }
        }
    }
}

bool mark_positions(Unit *unit) {
    const Ir *ir = &unit->ir;
    Map converging = {0};
    EACH_FUNCTION(function, ir->module)
        EACH_INSTRUCTION(inst, function)
            if (collective_of(inst) != COLLECTIVE_REJOIN) add_call(ir->arena, &converging, inst);
    EACH_FUNCTION(function, ir->module) {
        if (!map_get(&converging, function)) continue;
        if (!run_stock_passes(unit, function, "lower-switch,fix-irreducible")) return false;
        mark_function(ir, &converging, function);
    }
    return true;
}
