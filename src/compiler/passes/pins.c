// A pin is a use beside a definition, which keeps the value there while the stock passes run.
//
// Needs: nothing.
// Guarantees: no result changes, and `remove_pins` leaves none.
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

#define PIN "llvm.fake.use"

static bool is_pin(Value inst) { return inst && is_intrinsic(callee_name(inst), PIN); }

static void pin(const Ir *ir, Value inst) {
    Value next = LLVMGetNextInstruction(inst);
    if (is_pin(next)) return;
    build_before(ir, next);
    build_intrinsic(ir, PIN, NULL, 0, &inst, 1);
}

// Kernels written for GPUs shuffle from lanes that have branched away, counting on their registers to hold what they
// last computed. LLVM would sink such a value into the branch, where the idle lanes never load it.
bool pin_shuffled_values(Unit *unit) {
    Arena *arena = unit->ir.arena;
    ValueList users = {0};
    Map seen = {0};
    EACH_INSTRUCTION(inst, unit->item)
        if (is_primitive(inst, PRIMITIVE_SHUFFLE)) PUSH(arena, users, inst);
    for (unsigned next = 0; next < users.count; next++) {
        Value user = users.items[next];
        for (int i = 0; i < LLVMGetNumOperands(user); i++) {
            Value value = operand(user, i);
            if (!LLVMIsAInstruction(value) || LLVMIsAPHINode(value) || is_pointer(LLVMTypeOf(value))) continue;
            if (LLVMGetInstructionParent(value) != LLVMGetInstructionParent(user)) pin(&unit->ir, value);
            if (map_get(&seen, value)) continue;
            map_put(arena, &seen, value, value);
            PUSH(arena, users, value);
        }
    }
    return true;
}

static bool chooses_between_loads(Value phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Value load = operand(phi, i);
        if (!LLVMIsALoadInst(load) || LLVMIsAAllocaInst(strip_offsets(operand(load, 0)))) return false;
    }
    return LLVMCountIncoming(phi) > 1;
}

// LLVM would join the loads of several branches into one from a chosen address, which is a gather.
bool pin_chosen_loads(Unit *unit) {
    EACH_BLOCK(block, unit->item)
        EACH_PHI(phi, block) {
            if (!chooses_between_loads(phi)) continue;
            for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) pin(&unit->ir, operand(phi, i));
        }
    return true;
}

bool remove_pins(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        if (is_pin(inst)) LLVMInstructionEraseFromParent(inst);
    return true;
}
