// Blocks, branches, phis and calls.
//
// A block is read once a branch has reached it. Its dominators have then been read, whatever their order in the
// module, and unreachable code is never read. Each block stays one block in the IR.
#include "compiler/spirv/reader.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

struct Block {
    size_t start; // the offset of its label
    LLVMBasicBlockRef llvm;
    bool is_reached;
    LIST(Block *) predecessors; // one for each edge
    LLVMMetadataRef loop;       // hints for the loop that it heads
    struct {
        const struct Phi *phi;
        LLVMValueRef value;
    } outgoing; // what it gives to the phi that is being completed
};

typedef struct Phi {
    size_t start;
    const Block *block;
    LLVMValueRef llvm;
} Phi;

void spv_add_block(Reader *r, Function *function) {
    spv_read_results(r);
    spv_define(r, ID_BLOCK);
    Block *block = r->result->block = NEW(&r->arena, Block, 1);
    block->start = r->start;
    block->llvm = LLVMAppendBasicBlockInContext(r->context, function->llvm, "");
    PUSH(&r->arena, function->blocks, block);
}

static Block *reach(Reader *r, Block *block) {
    if (!block->is_reached) PUSH(&r->arena, r->reached, block);
    block->is_reached = true;
    return block;
}

static Block *read_target(Reader *r) {
    Block *target = spv_defined(r, ID_BLOCK)->block;
    REQUIRE(r, target != r->function->blocks.items[0], "the first block of a function cannot be branched to");
    PUSH(&r->arena, target->predecessors, r->block);
    return reach(r, target);
}

static void copy_loop_hints(Reader *r, LLVMValueRef branch, const Block *target) {
    if (!target->loop) return;
    unsigned kind = LLVMGetMDKindIDInContext(r->context, "llvm.loop", strlen("llvm.loop"));
    LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(r->context, target->loop));
}

static HANDLER(read_loop_merge) {
    spv_id(r);
    spv_id(r);
    uint32_t control = spv_word(r);
    if (!(control & (SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask))) return NULL;
    const char *hint = control & SpvLoopControlUnrollMask ? "llvm.loop.unroll.enable" : "llvm.loop.unroll.disable";
    LLVMMetadataRef name = LLVMMDStringInContext2(r->context, hint, strlen(hint));
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(r->context, NULL, 0), LLVMMDNodeInContext2(r->context, &name, 1)};
    r->block->loop = LLVMMDNodeInContext2(r->context, parts, COUNT_OF(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], r->block->loop);
    return NULL;
}

static HANDLER(read_branch) {
    const Block *target = read_target(r);
    copy_loop_hints(r, LLVMBuildBr(r->builder, target->llvm), target);
    return NULL;
}

static HANDLER(read_conditional_branch) {
    LLVMValueRef condition = spv_typed(r, r->boolean);
    const Block *taken = read_target(r), *other = read_target(r);
    copy_loop_hints(r, LLVMBuildCondBr(r->builder, condition, taken->llvm, other->llvm), taken->loop ? taken : other);
    return NULL;
}

static HANDLER(read_switch) {
    SpvValue selector = spv_value_of(r, SpvOpTypeInt);
    LLVMValueRef branch = LLVMBuildSwitch(r->builder, selector.llvm, read_target(r)->llvm, (r->end - r->cursor) / 2);
    Map seen = {0};
    while (spv_more(r)) {
        LLVMValueRef value = LLVMConstInt(selector.type->llvm, spv_literal(r, selector.type), false);
        REQUIRE(r, !map_get(&seen, value), "two cases have the same value");
        map_put(&r->arena, &seen, value, value);
        LLVMAddCase(branch, value, read_target(r)->llvm);
    }
    return NULL;
}

static HANDLER(read_return) {
    REQUIRE(r, r->function->type->element->op == SpvOpTypeVoid, "the function must return a value");
    return LLVMBuildRetVoid(r->builder);
}

static HANDLER(read_return_value) { return LLVMBuildRet(r->builder, spv_typed(r, r->function->type->element)); }
static HANDLER(read_unreachable) { return LLVMBuildUnreachable(r->builder); }

static HANDLER(read_phi) {
    LLVMValueRef last = LLVMGetLastInstruction(r->block->llvm);
    REQUIRE(r, r->block != r->function->blocks.items[0] && (!last || LLVMIsAPHINode(last)),
            "a phi must be at the start of a block that has predecessors");
    Phi phi = {r->start, r->block, LLVMBuildPhi(r->builder, spv_sized(r, r->type)->llvm, "")};
    PUSH(&r->arena, r->phis, arena_copy(&r->arena, &phi, sizeof phi));
    return phi.llvm;
}

static void complete_phi(Reader *r, const Phi *phi) {
    spv_seek(r, phi->start);
    spv_read_results(r);
    for (size_t pair = r->cursor; pair < r->end; pair += 2) {
        r->cursor = pair + 1;
        Block *from = spv_defined(r, ID_BLOCK)->block;
        if (!from->is_reached) continue;
        r->cursor = pair;
        from->outgoing.value = spv_typed(r, r->type);
        from->outgoing.phi = phi;
    }
    for (uint32_t i = 0; i < phi->block->predecessors.count; i++) {
        Block *from = phi->block->predecessors.items[i];
        REQUIRE(r, from->outgoing.phi == phi, "the phi has no value for the block at word %zu", from->start);
        LLVMAddIncoming(phi->llvm, &from->outgoing.value, &from->llvm, 1);
    }
}

static HANDLER(read_call) {
    const Function *callee = spv_defined(r, ID_FUNCTION)->function;
    size_t count = callee->type->length;
    REQUIRE(r, r->end - r->cursor == count, "the number of arguments is wrong");
    LLVMValueRef *arguments = NEW(&r->arena, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) arguments[i] = spv_typed(r, callee->type->members[i]);
    return spv_call_function(r, callee->llvm, arguments, count);
}

static void read_block(Reader *r, Block *block) {
    r->block = block;
    LLVMPositionBuilderAtEnd(r->builder, block->llvm);
    spv_clear_line(r);
    for (spv_seek(r, block->start); !LLVMGetBasicBlockTerminator(block->llvm); spv_read_instruction(r)) {
        spv_seek(r, r->end);
        REQUIRE(r, r->opcode != SpvOpLabel && r->opcode != SpvOpFunctionEnd, "the block before this has no branch");
    }
}

void spv_read_body(Reader *r) {
    Function *function = r->function;
    Block *first = function->blocks.items[0];
    r->reached.count = r->phis.count = 0;
    LLVMPositionBuilderAtEnd(r->builder, LLVMInsertBasicBlockInContext(r->context, first->llvm, ""));
    spv_begin_lines(r, function, function->llvm);
    function->prologue_end = LLVMBuildBr(r->builder, reach(r, first)->llvm);
    for (uint32_t i = 0; i < r->reached.count; i++) read_block(r, r->reached.items[i]);
    for (uint32_t i = 0; i < r->phis.count; i++) complete_phi(r, r->phis.items[i]);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (!function->blocks.items[i]->is_reached) LLVMDeleteBasicBlock(function->blocks.items[i]->llvm);
    r->block = NULL;
}

static const Operation control[] = {
    ROW(Branch, read_branch),
    ROW(BranchConditional, read_conditional_branch),
    ROW(Switch, read_switch),
    ROW(Return, read_return),
    ROW(ReturnValue, read_return_value),
    ROW(Unreachable, read_unreachable),
    ROW(Phi, read_phi),
    ROW(FunctionCall, read_call),
    ROW(LoopMerge, read_loop_merge),
    ROW(LoopControlINTEL, spv_ignore),
    ROW(SelectionMerge, spv_ignore),
    ROW(LifetimeStart, spv_ignore),
    ROW(LifetimeStop, spv_ignore),
    ROW(AssumeTrueKHR, spv_ignore),
};
const Operations spv_control = {control, COUNT_OF(control)};
