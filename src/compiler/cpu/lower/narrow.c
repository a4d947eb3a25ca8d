// Joins loads, or stores, of neighbouring bytes and shorts into one of 32 bits. The channels of a pixel then take one
// vector access or gather and some shifts, instead of a byte shuffle or a gather each.
//
// Needs: FORM_ADDRESSED. The accesses are plain, are in one block, fill the word, and nothing between them may overlap.
// Guarantees: the same bytes are accessed, and the word claims only the alignment of its first piece.
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

#include <assert.h>

enum { WORD_BYTES = 4, WINDOW = 96 };

typedef struct {
    Value base;
    int64_t offset;
    unsigned size; // 0 unless this is a plain access of a byte or a short
} Place;

static Place place_of(const Ir *ir, Value inst) {
    Place place = {0};
    place.base = without_constant_offset(operand(inst, address_operand(inst)), &place.offset);
    Type type = accessed_type(inst);
    uint64_t bits = LLVMSizeOfTypeInBits(ir->data_layout, type);
    if (is_plain_access(inst) && is_element(type) && (bits == 8 || bits == 16)) place.size = (unsigned)bits / 8;
    return place;
}

static bool is_in_the_way(const Unit *unit, Value first, Value inst) {
    Arena *arena = unit->ir.arena;
    if (address_operand(inst) < 0)
        return LLVMIsAFenceInst(inst) || LLVMIsAMemIntrinsic(inst) ||
               (LLVMIsACallInst(inst) && !LLVMGetIntrinsicID(LLVMGetCalledValue(inst)));
    if (!is_plain_access(inst)) return true;
    return (LLVMIsAStoreInst(first) || LLVMIsAStoreInst(inst)) &&
           origins_may_overlap(unit, origin_of(arena, operand(first, address_operand(first))),
                               origin_of(arena, operand(inst, address_operand(inst))));
}

// Finds the accesses that fill a word together with `first`, by position in it. Returns the last, or NULL.
static Value find_word(const Unit *unit, Value first, Place place, Value *pieces) {
    unsigned missing = WORD_BYTES / place.size - 1, steps = 0;
    int64_t start = place.offset;
    Value near[2 * WORD_BYTES] = {0};
    near[WORD_BYTES] = first;
    for (Value inst = LLVMGetNextInstruction(first); inst && steps++ < WINDOW; inst = LLVMGetNextInstruction(inst)) {
        Place other = address_operand(inst) >= 0 ? place_of(&unit->ir, inst) : (Place){0};
        int64_t gap = other.offset - place.offset;
        bool sibling = other.base == place.base && other.size == place.size && opcode_of(inst) == opcode_of(first);
        if (!sibling && is_in_the_way(unit, first, inst)) return NULL;
        if (!sibling || gap <= -WORD_BYTES || gap >= WORD_BYTES) continue;
        if (gap % place.size || near[WORD_BYTES + gap]) return NULL;
        near[WORD_BYTES + gap] = inst;
        if (other.offset < start) start = other.offset;
        if (--missing) continue;
        for (unsigned at = 0; at < WORD_BYTES; at += place.size)
            if (!(pieces[at] = near[WORD_BYTES + start - place.offset + at])) return NULL;
        return inst;
    }
    return NULL;
}

// Work-items that are less than a word apart are served better by narrow vectors.
static bool has_word_stride(Value base) {
    int64_t scale;
    Value offset = LLVMIsAGetElementPtrInst(base) ? operand(base, 1) : NULL;
    for (; offset && opcode_of(offset) == LLVMAdd; offset = operand(offset, 0)) {
        Value term = operand(offset, 1);
        if (opcode_of(term) == LLVMMul && is_constant_int(operand(term, 1), &scale) && scale % WORD_BYTES == 0)
            continue;
        return false;
    }
    return offset && opcode_of(offset) == LLVMMul && is_constant_int(operand(offset, 1), &scale) &&
           scale % WORD_BYTES == 0;
}

static void join(const Ir *ir, Value *pieces, unsigned size, Value position) {
    LLVMBuilderRef b = ir->builder;
    Place place = place_of(ir, pieces[0]);
    Type narrow = LLVMIntTypeInContext(ir->context, 8 * size);
    bool loads = LLVMIsALoadInst(position);
    build_before(ir, position);
    Value address = build_offset(ir, place.base, constant_int(ir->i64, place.offset));
    Value word = loads ? LLVMBuildLoad2(b, ir->i32, address, "") : NULL;
    if (loads) LLVMSetAlignment(word, LLVMGetAlignment(pieces[0]));
    for (unsigned at = 0; at < WORD_BYTES; at += size) {
        Value shift = constant_int(ir->i32, 8 * at);
        assert(place_of(ir, pieces[at]).offset == place.offset + at);
        if (loads) {
            Value piece = LLVMBuildTrunc(b, LLVMBuildLShr(b, word, shift, ""), narrow, "");
            LLVMReplaceAllUsesWith(pieces[at], LLVMBuildBitCast(b, piece, LLVMTypeOf(pieces[at]), ""));
            continue;
        }
        Value piece = LLVMBuildFreeze(b, LLVMBuildBitCast(b, operand(pieces[at], 0), narrow, ""), "");
        piece = LLVMBuildShl(b, LLVMBuildZExt(b, piece, ir->i32, ""), shift, "");
        word = word ? LLVMBuildOr(b, word, piece, "") : piece;
    }
    if (!loads) LLVMSetAlignment(LLVMBuildStore(b, word, address), LLVMGetAlignment(pieces[0]));
}

bool merge_narrow_accesses(Unit *unit) {
    assert_form(unit, unit->item, FORM_ADDRESSED);
    for (Value inst = first_instruction(unit->item); inst; inst = next_instruction(inst)) {
        Place place = address_operand(inst) >= 0 ? place_of(&unit->ir, inst) : (Place){0};
        Value pieces[WORD_BYTES] = {0};
        Value last = place.size && has_word_stride(place.base) ? find_word(unit, inst, place, pieces) : NULL;
        if (!last) continue;
        join(&unit->ir, pieces, place.size, LLVMIsALoadInst(inst) ? inst : last);
        inst = previous_instruction(inst);
        for (unsigned at = 0; at < WORD_BYTES; at += place.size) LLVMInstructionEraseFromParent(pieces[at]);
    }
    return true;
}
