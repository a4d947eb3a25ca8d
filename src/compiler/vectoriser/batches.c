// Orders the code of a block. Emitting each instruction for all parts before the next hides the most latency, but
// needs registers for every part's temporaries. Where those do not suffice, a stretch of the block is emitted for a
// few parts at a time. What parts share is made by the first batch, so stretches are kept short enough to hold it.
//
// Needs: between two instructions that order memory, work-items touch what another writes only in a race.
// Guarantees: each work-item's own accesses keep their order.
#include "compiler/backend/backend.h"
#include "compiler/vectoriser/emitter.h"

#include <llvm-c/DebugInfo.h>
#include <sys/param.h>

enum { OPERATIONS_IN_FLIGHT = 7 };

unsigned distinct_parts(const Gang *gang, const Layout *layout) {
    unsigned count = 0;
    for (unsigned part = 0; part < gang->parts; part++) count += layout->twin[part] == part;
    return count;
}

unsigned registers_per_part(const Plan *plan, Type type) {
    const Unit *unit = plan->unit;
    unsigned bytes = cpu_vector_bytes(unit->key->level);
    if (!is_element(type) && !is_vector(type)) return 1;
    return (unsigned)round_up((is_pointer(type) ? 4 : size_of(&unit->ir, type)) * plan->gang->lanes, bytes) / bytes;
}

unsigned vector_registers(const Plan *plan, Value value) {
    Type type = LLVMTypeOf(value);
    if (is_vector(type)) return shape_of(plan, value).layout->class_count * registers_per_part(plan, type);
    if (type == plan->unit->ir.none || is_held_as_scalars(plan, value)) return 0;
    if (type == plan->unit->ir.i1 && has_cheap_masks(plan->unit->key->level)) return 0;
    return distinct_parts(plan->gang, shape_of(plan, value).layout) * registers_per_part(plan, type);
}

bool is_temporary(Value inst) {
    EACH_USE(use, inst) {
        Value user = LLVMGetUser(use);
        if (LLVMGetInstructionParent(user) != LLVMGetInstructionParent(inst) || LLVMIsAPHINode(user)) return false;
    }
    return !LLVMIsAPHINode(inst) && LLVMGetFirstUse(inst);
}

// How many parts it takes to fill the pipes while each waits for its own results.
static unsigned parts_to_hide_latency(const Plan *plan, const Block *block) {
    Map depths = {0};
    uintptr_t operations = 1, longest = 0;
    EACH_IN_BLOCK(inst, block->ref) {
        uintptr_t depth = 0,
                  counts = !LLVMIsAPHINode(inst) && address_operand(inst) < 0 && vector_registers(plan, inst);
        for (int i = 0; !LLVMIsAPHINode(inst) && i < LLVMGetNumOperands(inst); i++)
            depth = MAX(depth, (uintptr_t)map_get(&depths, operand(inst, i)));
        // Floating-point results take about twice as long as integer ones.
        depth += counts << is_floating(LLVMTypeOf(inst));
        map_put(plan->gang->arena, &depths, inst, (void *)depth);
        operations += counts;
        longest = MAX(longest, depth);
    }
    return (unsigned)(OPERATIONS_IN_FLIGHT * longest / operations);
}

unsigned batch_size(const Plan *plan, const Block *block) {
    const Gang *gang = plan->gang;
    if (gang->parts <= 2) return gang->parts;
    Map seen = {0};
    unsigned live = 0, peak = 0, carried = 0, batch = gang->parts;
    EACH_PHI(phi, block->ref) carried += vector_registers(plan, phi);
    for (Value inst = LLVMGetLastInstruction(block->ref); inst && !LLVMIsAPHINode(inst);
         inst = LLVMGetPreviousInstruction(inst)) {
        if (map_get(&seen, inst) == inst) live -= vector_registers(plan, inst);
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
            Value input = operand(inst, i);
            if (!LLVMIsAInstruction(input) || map_get(&seen, input)) continue;
            bool counts = is_temporary(input);
            map_put(gang->arena, &seen, input, counts ? input : inst);
            live += counts ? vector_registers(plan, input) : 0;
        }
        if (live > peak) peak = live;
    }
    unsigned registers = vector_register_count(plan->unit->key->level) * 3 / 4;
    unsigned free = carried < registers / 2 ? registers - carried : registers / 2;
    // Spills cost less than idle pipes, above all in one long chain of floating-point work.
    unsigned wanted = parts_to_hide_latency(plan, block),
             stretched = (wanted > OPERATIONS_IN_FLIGHT ? 4 : 2) * registers;
    while (batch > 2 && peak * batch > (batch / 2 < wanted ? stretched : free) * gang->parts) batch = (batch + 1) / 2;
    // The masks of a comparison are temporaries too, and there are few registers for them.
    return smaller(batch, 8);
}

// Whether the parts of an access share chunks, as in a transposition.
static bool mixes_parts(const Emitter *e, Value inst) {
    const Layout *layout = shape_of(e->plan, operand(inst, address_operand(inst))).layout;
    int64_t size = (int64_t)size_of(e->ir, accessed_type(inst));
    if (layout->flat || is_contiguous(e->gang, layout, 0, size)) return false;
    for (unsigned lane = e->gang->lanes; lane < e->gang->size; lane += e->gang->lanes) {
        uint64_t gap = (uint64_t)offset_from_leader(layout, lane);
        if (layout->class_of[lane] == 0 && gap && gap < (uint64_t)size * e->gang->lanes) return true;
    }
    return false;
}

static bool can_be_batched(const Emitter *e, Value inst) {
    if (address_operand(inst) >= 0) return is_plain_access(inst) && !mixes_parts(e, inst);
    return !orders_memory(e->plan, inst) && !has_prefix(callee_name(inst), GANG_FUNCTION_PREFIX) &&
           !LLVMIsATerminatorInst(inst);
}

static unsigned shared_registers(const Emitter *e, Value inst, unsigned batch) {
    if (LLVMTypeOf(inst) == e->ir->none) return 0;
    const Layout *layout = shape_of(e->plan, inst).layout;
    unsigned parts = distinct_parts(e->gang, layout), later = 0;
    for (unsigned part = batch; part < e->gang->parts; part++) later += layout->twin[part] < batch;
    if (!later) return 0;
    return !vector_registers(e->plan, inst) ? LLVMIsALoadInst(inst) != NULL
                                            : smaller(parts, batch) * registers_per_part(e->plan, LLVMTypeOf(inst));
}

// An access that lanes share is made by the first batch, ahead of the earlier accesses of the other batches.
static bool would_overtake(const Emitter *e, Value inst, bool after_load, bool after_store) {
    if (address_operand(inst) < 0 || !(after_store || (after_load && LLVMIsAStoreInst(inst)))) return false;
    const Layout *layout = shape_of(e->plan, operand(inst, address_operand(inst))).layout;
    return refine(e->gang, layout, e->gang->uniform) != e->gang->varying;
}

static void emit_stretch(Emitter *e, Value first, Value end, unsigned batch) {
    for (e->first_part = 0; e->first_part < e->gang->parts; e->first_part += batch) {
        e->end_part = smaller(e->first_part + batch, e->gang->parts);
        for (Value inst = first; inst != end; inst = LLVMGetNextInstruction(inst)) {
            if (LLVMInstructionGetDebugLoc(inst))
                LLVMSetCurrentDebugLocation2(e->builder, LLVMInstructionGetDebugLoc(inst));
            emit_instruction(e, inst);
        }
    }
}

void emit_body(Emitter *e) {
    unsigned batch = batch_size(e->plan, e->block), most = vector_register_count(e->unit->key->level) / 4;
    Value inst = LLVMGetFirstInstruction(e->block->ref);
    while (LLVMIsAPHINode(inst)) inst = LLVMGetNextInstruction(inst);
    group_accesses(e);
    while (!LLVMIsATerminatorInst(inst)) {
        Value first = inst;
        bool batched = can_be_batched(e, first);
        unsigned shared = 0;
        bool loads = false, stores = false;
        do {
            loads |= LLVMIsALoadInst(inst) != NULL;
            stores |= LLVMIsAStoreInst(inst) != NULL;
            shared += shared_registers(e, inst, batch);
            inst = LLVMGetNextInstruction(inst);
        } while (batched && can_be_batched(e, inst) && !would_overtake(e, inst, loads, stores) &&
                 (shared < most || !LLVMIsALoadInst(inst)));
        emit_stretch(e, first, inst, batched ? batch : e->gang->parts);
    }
}
