// Turns memcpy, memmove and memset into loads and stores where they are short or touch private memory, whose layout
// changes later. The others remain, and each work-item calls them in turn.
//
// Needs: the alignment that a call states is true. Only memmove's ranges overlap.
// Guarantees: the same bytes are read and written. Pieces are no wider than that alignment.
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

#include <assert.h>

enum { MAX_STRAIGHT_BYTES = 256 };

typedef struct {
    Value target, source; // `source` is a byte for memset
    Type piece;
    unsigned size; // of a piece
} Copy;

static unsigned alignment_of(Value call, unsigned index) {
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, index + 1, LLVMGetEnumAttributeKindForName("align", 5));
    return align ? (unsigned)LLVMGetEnumAttributeValue(align) : 1;
}

static Value read_piece(const Ir *ir, const Copy *copy, Value offset) {
    if (!is_pointer(LLVMTypeOf(copy->source)))
        return LLVMBuildMul(ir->builder, LLVMBuildZExtOrBitCast(ir->builder, copy->source, copy->piece, ""),
                            constant_int(copy->piece, 0x0101010101010101), "");
    Value load = LLVMBuildLoad2(ir->builder, copy->piece, build_offset(ir, copy->source, offset), "");
    LLVMSetAlignment(load, copy->size);
    return load;
}

static void write_piece(const Ir *ir, const Copy *copy, Value offset, Value piece) {
    LLVMSetAlignment(LLVMBuildStore(ir->builder, piece, build_offset(ir, copy->target, offset)), copy->size);
}

// All is read before any is written, which serves memmove too.
static void copy_straight(const Ir *ir, const Copy *copy, int64_t bytes) {
    Value pieces[MAX_STRAIGHT_BYTES];
    assert(bytes % copy->size == 0);
    for (int64_t at = 0; at < bytes; at += copy->size) pieces[at] = read_piece(ir, copy, constant_int(ir->i64, at));
    for (int64_t at = 0; at < bytes; at += copy->size) write_piece(ir, copy, constant_int(ir->i64, at), pieces[at]);
}

static void copy_in_loop(const Ir *ir, const Copy *copy, Value call) {
    LLVMBasicBlockRef head = split_before(ir, call), rest = LLVMGetInstructionParent(call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    build_before(ir, call);
    LLVMPositionBuilderAtEnd(ir->builder, head);
    LLVMBasicBlockRef start = new_block(ir, "");
    Value bytes = LLVMBuildIntCast2(ir->builder, operand(call, 2), ir->i32, false, "");
    LLVMBuildCondBr(ir->builder, LLVMBuildIsNull(ir->builder, bytes, ""), rest, start);
    LLVMPositionBuilderAtEnd(ir->builder, start);
    CountedLoop loop = open_loop(ir, constant_int(ir->i32, 0), bytes, constant_int(ir->i32, copy->size));
    write_piece(ir, copy, loop.index, read_piece(ir, copy, loop.index));
    close_loop(ir, loop);
    LLVMBuildBr(ir->builder, rest);
}

// Pieces match the elements of a private array, since they decide how it is interleaved.
static unsigned piece_size(const Ir *ir, Value pointer) {
    Value origin = is_private(ir->arena, pointer) ? LLVMIsAAllocaInst(origin_of(ir->arena, pointer)) : NULL;
    Type type = origin ? LLVMGetAllocatedType(origin) : ir->i32;
    while (is_kind(type, LLVMArrayTypeKind) || is_vector(type) ||
           (is_kind(type, LLVMStructTypeKind) && LLVMCountStructElementTypes(type)))
        type = is_kind(type, LLVMStructTypeKind) ? LLVMStructGetTypeAtIndex(type, 0) : LLVMGetElementType(type);
    return size_of(ir, type) == 8 ? 8 : 4;
}

static bool expand(const Ir *ir, Value call) {
    int64_t bytes = 1;
    bool constant = is_constant_int(operand(call, 2), &bytes);
    Copy copy = {.target = operand(call, 0), .source = operand(call, 1)};
    copy.size = piece_size(ir, is_private(ir->arena, copy.target) ? copy.target : copy.source);
    uint64_t grain = (uint64_t)bytes | alignment_of(call, 0) | (LLVMIsAMemSetInst(call) ? 0 : alignment_of(call, 1));
    while (grain % copy.size) copy.size /= 2;
    copy.piece = LLVMIntTypeInContext(ir->context, 8 * copy.size);
    build_before(ir, call);
    if (constant && bytes >= 0 && bytes <= MAX_STRAIGHT_BYTES)
        copy_straight(ir, &copy, bytes);
    else if (!LLVMIsAMemMoveInst(call) && (is_private(ir->arena, copy.target) || is_private(ir->arena, copy.source)))
        copy_in_loop(ir, &copy, call);
    else
        return false;
    LLVMInstructionEraseFromParent(call);
    return true;
}

bool expand_memory_intrinsics(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item)
        if (LLVMIsAMemIntrinsic(inst)) unit->changed |= expand(&unit->ir, inst);
    return true;
}
