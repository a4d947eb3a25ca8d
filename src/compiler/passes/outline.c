// Moves stretches of a very long function into functions of their own, since LLVM takes more than linear time in one.
//
// Needs: every block is reachable. Arithmetic is settled, so that where a value is computed decides nothing.
// Guarantees: a stretch has one way in and one way out, and no pointer leaves it, which would hide the pointer's
// origin.
#include "compiler/ir/item.h"
#include "compiler/ir/subroutines.h"

#include <llvm-c/DebugInfo.h>

enum { LONG_FUNCTION = 4000, STRETCH = 1200, SHORTEST_STRETCH = 200, LONGEST_STRETCH = 3000, LONGEST_BLOCK = 200 };

// The blocks, by their order in the function, that a stretch must hold if it holds a part of one.
typedef struct {
    unsigned low, high;
} BlockRange;

typedef struct {
    LLVMBasicBlockRef ref;
    unsigned size;
    BlockRange for_head, for_body; // its phis, and the rest
} Piece;

typedef struct {
    const Unit *unit;
    LIST(Piece) pieces;
    Map positions; // from a block to its number plus 1
} Outliner;

// Lifetimes would end up apart from their variables.
static void shorten_blocks(const Ir *ir, Value function) {
    EACH_INSTRUCTION(inst, function)
        if (is_intrinsic(callee_name(inst), "llvm.lifetime")) LLVMInstructionEraseFromParent(inst);
    EACH_BLOCK(block, function) {
        unsigned size = 0;
        EACH_IN_BLOCK(inst, block) {
            size = LLVMIsAPHINode(inst) || LLVMIsAAllocaInst(inst) ? 0 : size + 1;
            if (size % LONGEST_BLOCK == 0 && size) split_before(ir, inst);
        }
    }
}

static unsigned position_of_block(const Outliner *o, LLVMBasicBlockRef block) {
    return (unsigned)(uintptr_t)map_get(&o->positions, block) - 1;
}

static void widen(BlockRange *span, unsigned low, unsigned high) {
    span->low = smaller(span->low, low);
    span->high = (unsigned)larger(span->high, high);
}

// A stretch from `first` to `last` holds the body of the first block and the head of the last.
static void measure(Outliner *o, unsigned index) {
    Piece *piece = &o->pieces.items[index];
    EACH_IN_BLOCK(inst, piece->ref) {
        BlockRange *span = LLVMIsAPHINode(inst) ? &piece->for_head : &piece->for_body;
        piece->size++;
        if (LLVMIsAAllocaInst(inst) || LLVMIsAReturnInst(inst)) widen(span, 0, UINT32_MAX);
        for (unsigned s = 0; LLVMIsATerminatorInst(inst) && s < LLVMGetNumSuccessors(inst); s++) {
            unsigned target = position_of_block(o, LLVMGetSuccessor(inst, s));
            widen(span, target - 1, target);
            widen(&o->pieces.items[target].for_head, index, index + 1);
        }
        EACH_USE(use, inst) {
            unsigned user = position_of_block(o, LLVMGetInstructionParent(LLVMGetUser(use)));
            if (is_pointer(element_type(LLVMTypeOf(inst))))
                widen(span, LLVMIsAPHINode(LLVMGetUser(use)) ? user - 1 : user, user + 1);
        }
    }
}

// The block before whose body the longest stretch from `first` ends, or 0.
static unsigned find_stretch(const Outliner *o, unsigned first) {
    BlockRange needed = {first, first};
    unsigned size = 0, end = 0;
    for (unsigned last = first + 1; last < o->pieces.count && size < (end ? STRETCH : LONGEST_STRETCH); last++) {
        const Piece *body = &o->pieces.items[last - 1], *head = body + 1;
        widen(&needed, body->for_body.low, body->for_body.high);
        widen(&needed, head->for_head.low, head->for_head.high);
        size += body->size;
        if (needed.low < first) break;
        if (needed.high <= last && size >= SHORTEST_STRETCH) end = last;
    }
    return end;
}

static bool is_inside(const Map *blocks, Value value) {
    return LLVMIsAInstruction(value) && map_get(blocks, LLVMGetInstructionParent(value));
}

typedef struct {
    LIST(LLVMBasicBlockRef) blocks;
    Map held;
    ValueList inputs, outputs;
    Map numbers; // of the inputs, plus 1
} Stretch;

static void find_inputs_and_outputs(Arena *arena, Stretch *s) {
    for (unsigned b = 0; b < s->blocks.count; b++)
        EACH_IN_BLOCK(inst, s->blocks.items[b]) {
            for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
                Value input = operand(inst, i);
                bool is_outer = LLVMIsAArgument(input) || (LLVMIsAInstruction(input) && !is_inside(&s->held, input));
                if (!is_outer || map_get(&s->numbers, input)) continue;
                PUSH(arena, s->inputs, input);
                map_put(arena, &s->numbers, input, (void *)(uintptr_t)s->inputs.count);
            }
            bool leaves = false;
            EACH_USE(use, inst) leaves |= !is_inside(&s->held, LLVMGetUser(use));
            if (leaves) PUSH(arena, s->outputs, inst);
        }
}

static Type *types_of(Arena *arena, ValueList values) {
    Type *types = NEW(arena, Type, values.count);
    for (unsigned i = 0; i < values.count; i++) types[i] = LLVMTypeOf(values.items[i]);
    return types;
}

static void replace_outer_uses(Arena *arena, const Stretch *s, Value output, Value with) {
    ValueList users = {0};
    EACH_USE(use, output)
        if (!is_inside(&s->held, LLVMGetUser(use))) PUSH(arena, users, LLVMGetUser(use));
    for (unsigned u = 0; u < users.count; u++)
        for (int i = 0; i < LLVMGetNumOperands(users.items[u]); i++)
            if (operand(users.items[u], i) == output) LLVMSetOperand(users.items[u], i, with);
}

// `before` jumps to the stretch, and the last of its blocks to `after`.
static void extract(const Unit *unit, Stretch *s, LLVMBasicBlockRef before, LLVMBasicBlockRef after) {
    const Ir *ir = &unit->ir;
    find_inputs_and_outputs(ir->arena, s);
    Type result = LLVMStructTypeInContext(ir->context, types_of(ir->arena, s->outputs), s->outputs.count, false);
    Value function = LLVMAddFunction(ir->module, arena_printf(ir->arena, "%s.stretch", name_of(unit->item)),
                                     LLVMFunctionType(result, types_of(ir->arena, s->inputs), s->inputs.count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    set_target_attributes(unit, function);
    add_attribute(ir, function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    set_mark(function, STRETCH_MARK);

    Value jump = LLVMGetBasicBlockTerminator(before),
          last = LLVMGetBasicBlockTerminator(s->blocks.items[s->blocks.count - 1]);
    build_before(ir, jump);
    Value results = build_call(ir, function, s->inputs.items, s->inputs.count), packed = LLVMGetPoison(result);
    for (unsigned i = 0; i < s->outputs.count; i++)
        replace_outer_uses(ir->arena, s, s->outputs.items[i], LLVMBuildExtractValue(ir->builder, results, i, ""));
    LLVMSetSuccessor(jump, 0, after);
    build_before(ir, last);
    for (unsigned i = 0; i < s->outputs.count; i++)
        packed = LLVMBuildInsertValue(ir->builder, packed, s->outputs.items[i], i, "");
    LLVMBuildRet(ir->builder, packed);
    LLVMInstructionEraseFromParent(last);

    for (unsigned b = 0; b < s->blocks.count; b++) {
        LLVMRemoveBasicBlockFromParent(s->blocks.items[b]);
        LLVMAppendExistingBasicBlock(function, s->blocks.items[b]);
        EACH_IN_BLOCK(inst, s->blocks.items[b])
            for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
                uintptr_t number = (uintptr_t)map_get(&s->numbers, operand(inst, i));
                if (number) LLVMSetOperand(inst, i, LLVMGetParam(function, (unsigned)number - 1));
            }
    }
}

static void outline(const Outliner *o, unsigned first, unsigned last) {
    const Ir *ir = &o->unit->ir;
    Stretch s = {0};
    LLVMBasicBlockRef before = split_before(ir, first_non_phi(o->pieces.items[first].ref)),
                      after = o->pieces.items[last].ref;
    for (unsigned i = first; i < last; i++) PUSH(ir->arena, s.blocks, o->pieces.items[i].ref);
    PUSH(ir->arena, s.blocks, split_before(ir, first_non_phi(after)));
    for (unsigned b = 0; b < s.blocks.count; b++) map_put(ir->arena, &s.held, s.blocks.items[b], &s);
    extract(o->unit, &s, before, after);
}

// Debug information ties each instruction to its function.
bool outline_stretches(Unit *unit) {
    Outliner o = {.unit = unit};
    if (LLVMGetSubprogram(unit->item) || instruction_count(unit->item) <= LONG_FUNCTION) return true;
    shorten_blocks(&unit->ir, unit->item);
    EACH_BLOCK(block, unit->item) {
        BlockRange own = {o.pieces.count, 0};
        PUSH(unit->ir.arena, o.pieces, (Piece){.ref = block, .for_head = own, .for_body = own});
        map_put(unit->ir.arena, &o.positions, block, (void *)(uintptr_t)o.pieces.count);
    }
    for (unsigned i = 0; i < o.pieces.count; i++) measure(&o, i);
    for (unsigned first = 0; first < o.pieces.count;) {
        unsigned last = find_stretch(&o, first);
        if (last) outline(&o, first, last);
        first = last ? last : first + 1;
    }
    return true;
}
