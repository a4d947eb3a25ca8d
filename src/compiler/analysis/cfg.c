#include "compiler/analysis/cfg.h"

static Block *add_block(Arena *arena, Cfg *cfg, LLVMBasicBlockRef ref) {
    Block *block = NEW(arena, Block, 1);
    block->ref = ref;
    map_put(arena, &cfg->by_ref, ref, block);
    return block;
}

// Finds the blocks and edges, and numbers the blocks in reverse post-order.
static void explore(Arena *arena, Cfg *cfg, Value function) {
    BlockList stack = {0}, finished = {0};
    PUSH(arena, stack, add_block(arena, cfg, LLVMGetEntryBasicBlock(function)));
    while (stack.count) {
        Block *block = stack.items[stack.count - 1];
        Value terminator = LLVMGetBasicBlockTerminator(block->ref);
        if (block->successors.count == LLVMGetNumSuccessors(terminator)) {
            PUSH(arena, finished, block);
            stack.count--;
            continue;
        }
        LLVMBasicBlockRef ref = LLVMGetSuccessor(terminator, block->successors.count);
        Block *successor = block_for(cfg, ref);
        if (!successor) PUSH(arena, stack, successor = add_block(arena, cfg, ref));
        PUSH(arena, block->successors, successor);
        PUSH(arena, successor->predecessors, block);
    }
    while (finished.count) {
        Block *block = finished.items[--finished.count];
        block->index = cfg->blocks.count;
        PUSH(arena, cfg->blocks, block);
    }
}

static Block *common_dominator(Block *a, Block *b) {
    while (a != b)
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    return a;
}

// In a reducible graph back edges add nothing, so one sweep is enough.
static void find_dominators(const Cfg *cfg) {
    for (unsigned i = 1; i < cfg->blocks.count; i++) {
        Block *block = cfg->blocks.items[i];
        for (unsigned p = block->predecessors.count; p-- > 0;) {
            Block *from = block->predecessors.items[p];
            if (from->index < i) block->dominator = block->dominator ? common_dominator(block->dominator, from) : from;
        }
    }
}

static void find_loop(Arena *arena, Block *header) {
    BlockList work = {0};
    for (unsigned p = 0; p < header->predecessors.count; p++)
        if (header->predecessors.items[p]->index >= header->index) PUSH(arena, work, header->predecessors.items[p]);
    if (!work.count) return;
    Loop *loop = header->loop = NEW(arena, Loop, 1);
    loop->header = header;
    while (work.count) {
        Block *block = work.items[--work.count];
        Loop *inner = (Loop *)outermost_loop(block);
        if (inner == loop) continue;
        if (inner) {
            inner->parent = loop;
            block = inner->header;
        } else {
            block->loop = loop;
        }
        for (unsigned p = 0; p < block->predecessors.count; p++) PUSH(arena, work, block->predecessors.items[p]);
    }
}

static bool is_nested(const Loop *inner, const Loop *outer) {
    while (inner && inner != outer) inner = inner->parent;
    return inner == outer;
}

// Renumbers by a walk of the dominator tree in which a loop's exits hang under its header, after its body.
static void order_compactly(Arena *arena, Cfg *cfg) {
    unsigned count = cfg->blocks.count;
    BlockList *inside = NEW(arena, BlockList, count), *exits = NEW(arena, BlockList, count), stack = {0};
    for (unsigned i = 1; i < count; i++) {
        Block *block = cfg->blocks.items[i];
        const Loop *left = NULL;
        for (const Loop *loop = block->dominator->loop; loop && !is_nested(block->loop, loop); loop = loop->parent)
            left = loop;
        BlockList *list = left ? &exits[left->header->index] : &inside[block->dominator->index];
        PUSH(arena, *list, block);
    }
    PUSH(arena, stack, cfg->blocks.items[0]);
    for (unsigned next = 0; stack.count; next++) {
        Block *block = stack.items[--stack.count];
        for (unsigned c = exits[block->index].count; c-- > 0;) PUSH(arena, stack, exits[block->index].items[c]);
        for (unsigned c = inside[block->index].count; c-- > 0;) PUSH(arena, stack, inside[block->index].items[c]);
        block->index = next;
        cfg->blocks.items[next] = block;
        if (is_header(block)) block->loop->depth = block->loop->parent ? block->loop->parent->depth + 1 : 1;
        for (Loop *loop = block->loop; loop; loop = loop->parent) loop->last = next;
    }
}

static bool is_unlikely_edge(const Block *from, const Block *to) {
    enum { RARE = 100 };
    Value branch = LLVMGetBasicBlockTerminator(from->ref), items[4];
    unsigned kind = LLVMGetMDKindIDInContext(LLVMGetValueContext(branch), "prof", 4);
    Value weights = from->successors.count == 2 ? LLVMGetMetadata(branch, kind) : NULL;
    unsigned count = weights ? LLVMGetMDNodeNumOperands(weights) : 0,
             side = from->successors.items[1 % from->successors.count] == to;
    if (count < 3 || count > COUNT_OF(items)) return false;
    LLVMGetMDNodeOperands(weights, items);
    return RARE * LLVMConstIntGetZExtValue(items[count - 2 + side]) < LLVMConstIntGetZExtValue(items[count - 1 - side]);
}

static void find_cold_blocks(const Cfg *cfg) {
    for (unsigned i = 1; i < cfg->blocks.count; i++) {
        Block *block = cfg->blocks.items[i];
        block->cold = true;
        for (unsigned p = 0; p < block->predecessors.count; p++) {
            const Block *from = block->predecessors.items[p];
            block->cold &= from->index >= i || from->cold || is_unlikely_edge(from, block);
        }
    }
}

bool is_reducible(Arena *arena, Value function) {
    Cfg cfg = {0};
    explore(arena, &cfg, function);
    find_dominators(&cfg);
    for (unsigned i = 0; i < cfg.blocks.count; i++) {
        Block *block = cfg.blocks.items[i];
        for (unsigned p = 0; p < block->predecessors.count; p++) {
            Block *from = block->predecessors.items[p];
            if (from->index >= i && common_dominator(from, block) != block) return false;
        }
    }
    return true;
}

Cfg *analyse_cfg(Arena *arena, Value function) {
    Cfg *cfg = NEW(arena, Cfg, 1);
    explore(arena, cfg, function);
    find_dominators(cfg);
    for (unsigned i = cfg->blocks.count; i-- > 0;) find_loop(arena, cfg->blocks.items[i]);
    order_compactly(arena, cfg);
    find_cold_blocks(cfg);
    return cfg;
}
