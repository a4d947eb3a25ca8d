// Lets the runtime tell which lanes of a sub-group are together. Each call that may lead to a collective gets a
// position in its function; a lane that has branched ahead waits, because the lanes with the earliest positions go
// first.
//
// Needs: reducible control flow.
// Guarantees: positions rise along every path through an iteration, and lanes meet again at its end.
#include "compiler/analysis/cfg.h"
#include "compiler/cpu/serial/serial.h"

Collective collective_of(Value call) {
    static const Collective collectives[PRIMITIVE_COUNT] = {
        [PRIMITIVE_BALLOT] = COLLECTIVE_BALLOT,
        [PRIMITIVE_SHUFFLE] = COLLECTIVE_SHUFFLE,
        [PRIMITIVE_REDUCE] = COLLECTIVE_REDUCE,
        [PRIMITIVE_SCAN_INCLUSIVE] = COLLECTIVE_SCAN_INCLUSIVE,
        [PRIMITIVE_SCAN_EXCLUSIVE] = COLLECTIVE_SCAN_EXCLUSIVE,
    };
    return is_sub_group_call(call) ? collectives[primitive_of(call)] : COLLECTIVE_REJOIN;
}

// The set holds the calls that may lead to a collective, and the functions that make them.
static void add_call(Arena *arena, Map *converging, Value call) {
    Value function = function_of(call);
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
    EACH_FUNCTION(function, ir->module)
        if (map_get(&converging, function)) mark_function(ir, &converging, function);
    return true;
}
