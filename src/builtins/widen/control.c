// Lays the blocks of a scalar function end to end. A block that only some elements reach opens a scope, which holds all
// that it dominates, and is skipped if it is large and no element enters. Masks and phis are variables, for later
// passes to promote.
//
// A mask says only which way an element goes within its scope. So a branch on what the target has folds away wherever
// it is.
#include "builtins/widen/widening.h"

enum { MAX_UNSKIPPED_SIZE = 8, MAX_PARAMS = 8 };

typedef struct {
    LLVMBasicBlockRef scalar;
    LLVMValueRef mask;    // a variable, within the scope at `depth`
    LLVMValueRef weights; // of the last branch that leads here, or NULL
    unsigned side;        // of that branch
    unsigned awaited;     // edges from other blocks that are still to come
    unsigned reached;     // the time of the latest one that came, or 0
    unsigned depth;       // of the innermost scope that holds all those that came
    bool emitted;
} Block;

typedef struct Scope {
    const struct Scope *outer;
    LLVMValueRef mask;      // within `outer`
    LLVMValueRef elements;  // that really are in it
    unsigned depth, opened; // the latter is a time
} Scope;

typedef struct {
    Widening w;
    Block *blocks, *end;
    Map variables;       // for each phi
    LLVMValueRef result; // a variable
    unsigned time;       // counts edges
} WideBody;

static Block *block_of(const WideBody *l, LLVMBasicBlockRef scalar) {
    Block *block = l->blocks;
    while (block->scalar != scalar) block++;
    return block;
}

static LLVMValueRef new_variable(const Widening *w, LLVMTypeRef scalar) {
    LLVMValueRef variable = LLVMBuildAlloca(w->builder, wide_type(w, scalar), "");
    LLVMBuildStore(w->builder, LLVMConstNull(wide_type(w, scalar)), variable);
    return variable;
}

static LLVMValueRef read_variable(const Widening *w, LLVMValueRef variable) {
    return LLVMBuildLoad2(w->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void assign(const Widening *w, LLVMValueRef variable, LLVMValueRef value, LLVMValueRef mask) {
    if (mask && !has_every_element(mask))
        value = LLVMBuildSelect(w->builder, mask, value, read_variable(w, variable), "");
    LLVMBuildStore(w->builder, value, variable);
}

static LLVMValueRef any_element(const Widening *w, LLVMValueRef mask) {
    return call_intrinsic(w, "llvm.vector.reduce.or", &mask, 1);
}

static unsigned weights_kind(const Widening *w) { return LLVMGetMDKindIDInContext(w->context, "prof", 4); }

static bool is_plain_number(LLVMValueRef value, const Widening *w) {
    return wide_type(w, LLVMTypeOf(value)) != LLVMTypeOf(value);
}

// ---- Edges ----

// Outside the first mask the second may be poison, which `and` would pass on.
static LLVMValueRef both(const Widening *w, LLVMValueRef first, LLVMValueRef second) {
    if (has_every_element(first) || has_every_element(second)) return has_every_element(first) ? second : first;
    return LLVMBuildSelect(w->builder, first, second, LLVMConstNull(LLVMTypeOf(first)), "");
}

static LLVMValueRef edge_mask(const Widening *w, const Block *from, unsigned side) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(from->scalar);
    if (!LLVMIsConditional(branch)) return LLVMConstAllOnes(LLVMTypeOf(w->mask));
    LLVMValueRef taken = wide_value(w, LLVMGetCondition(branch));
    if (side) taken = LLVMBuildNot(w->builder, taken, "");
    return LLVMGetSuccessor(branch, side) == from->scalar ? both(w, w->mask, taken) : taken;
}

static void take_edge(WideBody *l, const Block *from, unsigned side, const Scope *scope) {
    Widening *w = &l->w;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(from->scalar), mask = edge_mask(w, from, side);
    Block *to = block_of(l, LLVMGetSuccessor(branch, side));
    if (!to->reached || to == from) to->depth = scope->depth;
    for (; scope->depth > to->depth; scope = scope->outer) mask = both(w, scope->mask, mask);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to->scalar); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            if (LLVMGetIncomingBlock(phi, i) == from->scalar)
                assign(w, map_get(&l->variables, phi), wide_value(w, LLVMGetIncomingValue(phi, i)),
                       to->reached ? mask : NULL);
    assign(w, to->mask, to == from ? mask : LLVMBuildOr(w->builder, read_variable(w, to->mask), mask, ""), NULL);
    if (to == from) return;
    to->reached = ++l->time;
    to->awaited--;
    to->weights = LLVMGetMetadata(branch, weights_kind(w));
    to->side = side;
}

// ---- Blocks ----

static bool is_loop(const Block *block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->scalar);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (LLVMGetSuccessor(end, i) == block->scalar) return true;
    return false;
}

static void emit_instructions(WideBody *l, const Block *block, const Scope *scope) {
    Widening *w = &l->w;
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->scalar);
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block->scalar); inst != end; inst = LLVMGetNextInstruction(inst)) {
        if (LLVMIsAPHINode(inst))
            map_put(&w->arena, &w->values, inst, read_variable(w, map_get(&l->variables, inst)));
        else if (!widen_operation(w, inst))
            w->failed = true;
        if (w->failed) return;
    }
    if (LLVMIsAReturnInst(end)) assign(w, l->result, wide_value(w, LLVMGetOperand(end, 0)), w->mask);
    for (unsigned side = 0; side < LLVMGetNumSuccessors(end); side++) take_edge(l, block, side, scope);
}

// An element that has left a loop keeps its phis, and so computes the values of its last trip again.
static void emit_block(WideBody *l, Block *block, const Scope *scope) {
    Widening *w = &l->w;
    block->emitted = true;
    w->mask = scope->elements;
    if (!is_loop(block)) {
        emit_instructions(l, block, scope);
        return;
    }
    LLVMBasicBlockRef body = append_block(w);
    assign(w, block->mask, w->mask, NULL);
    LLVMBuildBr(w->builder, body);
    LLVMPositionBuilderAtEnd(w->builder, body);
    w->mask = read_variable(w, block->mask);
    emit_instructions(l, block, scope);
    LLVMBasicBlockRef after = append_block(w);
    LLVMBuildCondBr(w->builder, any_element(w, read_variable(w, block->mask)), body, after);
    LLVMPositionBuilderAtEnd(w->builder, after);
}

// ---- Scopes ----

static Block *next_ready(const WideBody *l, const Scope *scope) {
    for (Block *block = l->blocks; block < l->end; block++)
        if (!block->emitted && block->reached && !block->awaited && block->depth == scope->depth) return block;
    return NULL;
}

// Whether all paths through the scope meet here.
static bool is_junction(const WideBody *l, const Block *block, const Scope *scope) {
    for (Block *other = l->blocks; other < l->end; other++) {
        bool has_returned = other->emitted && LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(other->scalar));
        if (has_returned || (other != block && !other->emitted && other->reached > scope->opened)) return false;
    }
    return true;
}

static bool is_worth_skipping(const Block *block) {
    unsigned size = 0;
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block->scalar); inst; inst = LLVMGetNextInstruction(inst)) {
        if (LLVMIsACallInst(inst) && !LLVMIsAIntrinsicInst(inst)) return true;
        size++;
    }
    return size > MAX_UNSKIPPED_SIZE || LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block->scalar)) > 1;
}

static void emit_scope(WideBody *l, Block *head, const Scope *scope);

// Returns the block that follows.
static LLVMBasicBlockRef skip_if_empty(const Widening *w, const Block *head, LLVMValueRef mask) {
    LLVMBasicBlockRef body = append_block(w), after = append_block(w);
    LLVMValueRef any = any_element(w, mask);
    LLVMValueRef branch = head->side ? LLVMBuildCondBr(w->builder, LLVMBuildNot(w->builder, any, ""), after, body)
                                     : LLVMBuildCondBr(w->builder, any, body, after);
    if (head->weights) LLVMSetMetadata(branch, weights_kind(w), head->weights);
    LLVMPositionBuilderAtEnd(w->builder, body);
    return after;
}

static void open_scope(WideBody *l, Block *head, const Scope *outer) {
    Widening *w = &l->w;
    LLVMValueRef mask = read_variable(w, head->mask);
    if (outer->depth) mask = LLVMBuildFreeze(w->builder, mask, "");
    LLVMBasicBlockRef after = is_worth_skipping(head) ? skip_if_empty(w, head, mask) : NULL;
    emit_scope(l, head, &(Scope){outer, mask, both(w, outer->elements, mask), outer->depth + 1, l->time});
    if (after) {
        LLVMBuildBr(w->builder, after);
        LLVMMoveBasicBlockAfter(after, LLVMGetInsertBlock(w->builder));
        LLVMPositionBuilderAtEnd(w->builder, after);
    }
    for (Block *block = l->blocks; block < l->end; block++) {
        if (block->emitted || block->depth <= outer->depth) continue;
        block->depth = outer->depth;
        assign(w, block->mask, both(w, mask, read_variable(w, block->mask)), NULL);
    }
}

static void emit_scope(WideBody *l, Block *head, const Scope *scope) {
    emit_block(l, head, scope);
    for (Block *block; !l->w.failed && (block = next_ready(l, scope));) {
        if (is_junction(l, block, scope))
            emit_block(l, block, scope);
        else
            open_scope(l, block, scope);
    }
}

// ---- Functions ----

static bool list_blocks(WideBody *l, LLVMValueRef scalar) {
    Widening *w = &l->w;
    l->blocks = l->end = NEW(&w->arena, Block, LLVMCountBasicBlocks(scalar));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(scalar); block; block = LLVMGetNextBasicBlock(block))
        *l->end++ = (Block){.scalar = block, .mask = new_variable(w, LLVMInt1TypeInContext(w->context))};
    for (Block *block = l->blocks; block < l->end; block++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block->scalar);
        if (!LLVMIsABranchInst(end) && !LLVMIsAReturnInst(end)) return false;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            block_of(l, LLVMGetSuccessor(end, i))->awaited += LLVMGetSuccessor(end, i) != block->scalar;
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block->scalar); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi)) {
            if (!is_plain_number(phi, w)) return false;
            map_put(&w->arena, &l->variables, phi, new_variable(w, LLVMTypeOf(phi)));
        }
    }
    return true;
}

static bool build_body(WideBody *l, LLVMValueRef scalar, LLVMTypeRef result) {
    Widening *w = &l->w;
    LLVMPositionBuilderAtEnd(w->builder, append_block(w));
    for (unsigned i = 0; i < LLVMCountParams(scalar); i++)
        map_put(&w->arena, &w->values, LLVMGetParam(scalar, i), LLVMGetParam(w->function, i));
    if (!list_blocks(l, scalar)) return false;
    l->result = new_variable(w, result);
    emit_scope(l, l->blocks, &(Scope){.elements = LLVMConstAllOnes(LLVMGetAllocatedType(l->blocks->mask))});
    LLVMBuildRet(w->builder, read_variable(w, l->result));
    // The blocks of a longer loop wait for each other.
    for (Block *block = l->blocks; block < l->end; block++) w->failed |= !block->emitted;
    return !w->failed;
}

static LLVMValueRef build_function(WideBody *l, LLVMValueRef scalar, const char *name) {
    Widening *w = &l->w;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(scalar)), params[MAX_PARAMS];
    unsigned count = LLVMCountParams(scalar);
    if (count > MAX_PARAMS || wide_type(w, result) == result) return NULL;
    for (unsigned i = 0; i < count; i++) params[i] = wide_type(w, LLVMTypeOf(LLVMGetParam(scalar, i)));
    w->function = LLVMAddFunction(w->module, name, LLVMFunctionType(wide_type(w, result), params, count, false));
    copy_function_attributes(w, scalar, w->function);
    w->builder = LLVMCreateBuilderInContext(w->context);
    bool built = build_body(l, scalar, result);
    LLVMDisposeBuilder(w->builder);
    if (!built) LLVMDeleteFunction(w->function);
    return built ? w->function : NULL;
}

LLVMValueRef widen_builtin(LLVMValueRef scalar, unsigned width, BuiltinLoader *load) {
    LLVMModuleRef module = LLVMGetGlobalParent(scalar);
    WideBody l = {.w = {.module = module, .context = LLVMGetModuleContext(module), .load = load, .width = width}};
    // Passes know a built-in by its mangled name. One more parameter there, a vector of bools, tells the width.
    const char *name = arena_printf(&l.w.arena, "%sDv%u_b", LLVMGetValueName2(scalar, &(size_t){0}), width);
    LLVMValueRef wide = LLVMGetNamedFunction(module, name);
    if (!wide) wide = build_function(&l, scalar, name);
    arena_free(&l.w.arena);
    return wide;
}
