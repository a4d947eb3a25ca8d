#include "compiler/cpu/cost/registers.h"

#include "compiler/targets/target.h"

unsigned distinct_parts(const Gang *gang, const Layout *layout) {
    unsigned count = 0;
    for (unsigned part = 0; part < gang->parts; part++) count += layout->twin[part] == part;
    return count;
}

unsigned registers_per_part(const Plan *plan, Type type) {
    const Unit *unit = plan->unit;
    unsigned bytes = unit->target->vector_bytes;
    if (!is_element(type) && !is_vector(type)) return 1;
    return (unsigned)round_up((is_pointer(type) ? 4 : size_of(&unit->ir, type)) * plan->gang->lanes, bytes) / bytes;
}

unsigned vector_registers(const Plan *plan, Value value) {
    Type type = LLVMTypeOf(value);
    if (is_vector(type)) return shape_of(plan, value).layout->class_count * registers_per_part(plan, type);
    if (type == plan->unit->ir.none || is_held_as_scalars(plan, value)) return 0;
    if (type == plan->unit->ir.i1 && target_has(plan->unit, FEATURE_MASK_REGISTERS)) return 0;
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
            depth = larger(depth, (uintptr_t)map_get(&depths, operand(inst, i)));
        // Floating-point results take about twice as long as integer ones.
        depth += counts << is_floating(LLVMTypeOf(inst));
        map_put(plan->gang->arena, &depths, inst, (void *)depth);
        operations += counts;
        longest = larger(longest, depth);
    }
    return (unsigned)(plan->unit->target->costs->operations_in_flight * longest / operations);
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
    unsigned registers = plan->unit->target->vector_registers * 3 / 4;
    unsigned free = carried < registers / 2 ? registers - carried : registers / 2;
    // Spills cost less than idle pipes, above all in one long chain of floating-point work.
    unsigned wanted = parts_to_hide_latency(plan, block),
             stretched = (wanted > plan->unit->target->costs->operations_in_flight ? 4 : 2) * registers;
    while (batch > 2 && peak * batch > (batch / 2 < wanted ? stretched : free) * gang->parts) batch = (batch + 1) / 2;
    // The masks of a comparison are temporaries too, and there are few registers for them.
    return smaller(batch, 8);
}
