// Joins private variables that one pointer may be in, such as two rows that a loop swaps, into one variable. The
// pointer is then an offset in it, so it can be interleaved like any other array.
//
// Needs: the variables have constant sizes.
// Guarantees: each keeps bytes of its own, at its alignment.
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

static bool are_fixed_variables(const ValueList *origins) {
    for (unsigned i = 0; i < origins->count; i++)
        if (!LLVMIsAAllocaInst(origins->items[i]) || !LLVMIsAConstantInt(operand(origins->items[i], 0))) return false;
    return true;
}

static void join_variables(Unit *unit, const ValueList *variables) {
    const Ir *ir = &unit->ir;
    uint64_t *offsets = NEW(ir->arena, uint64_t, variables->count), end = 0;
    unsigned alignment = 1;
    for (unsigned i = 0; i < variables->count; i++) {
        Value variable = variables->items[i];
        if (LLVMGetAlignment(variable) > alignment) alignment = LLVMGetAlignment(variable);
        offsets[i] = round_up(end, LLVMGetAlignment(variable));
        end = offsets[i] + LLVMConstIntGetZExtValue(operand(variable, 0)) *
                               LLVMABISizeOfType(ir->data_layout, LLVMGetAllocatedType(variable));
    }
    build_before(ir, first_instruction(unit->item));
    Value merged = LLVMBuildAlloca(ir->builder, LLVMArrayType2(ir->i8, end), "");
    LLVMSetAlignment(merged, alignment);
    for (unsigned i = 0; i < variables->count; i++) {
        build_before(ir, variables->items[i]);
        replace(variables->items[i], build_offset(ir, merged, constant_int(ir->i64, (int64_t)offsets[i])));
    }
}

bool merge_allocas(Unit *unit) {
    ValueList choices = {0};
    EACH_INSTRUCTION(inst, unit->item)
        if (is_pointer(LLVMTypeOf(inst)) && (LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst)))
            PUSH(unit->ir.arena, choices, inst);
    for (unsigned i = 0; i < choices.count; i++) {
        ValueList origins = origins_of(unit->ir.arena, choices.items[i]);
        if (origins.count > 1 && are_fixed_variables(&origins)) join_variables(unit, &origins);
    }
    return true;
}
