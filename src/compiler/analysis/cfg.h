// Blocks, dominators and natural loops of a function. Dominators follow Cooper, Harvey and Kennedy (2001).
//
// Blocks are numbered so that only back edges go down, each loop is one run of numbers, and so is all that a block
// dominates without leaving its loop. That order needs reducible control flow.
#pragma once

#include "compiler/ir/ir.h"
#include "util/map.h"

typedef struct Block Block;
typedef LIST(Block *) BlockList;

typedef struct Loop {
    struct Loop *parent;
    Block *header;
    unsigned last; // the number of its last block
    unsigned depth;
} Loop;

struct Block {
    LLVMBasicBlockRef ref;
    unsigned index;
    BlockList predecessors, successors;
    Block *dominator;
    Loop *loop; // the innermost one
    bool cold;  // only reached through a branch that is expected to go the other way
};

typedef struct {
    BlockList blocks; // the reachable ones, in order
    Map by_ref;
} Cfg;

Cfg *analyse_cfg(Arena *arena, Value function);
// Whether each cycle has one entry.
bool is_reducible(Arena *arena, Value function);

static inline Block *block_for(const Cfg *cfg, LLVMBasicBlockRef ref) { return map_get(&cfg->by_ref, ref); }
static inline Block *block_of(const Cfg *cfg, Value inst) { return block_for(cfg, LLVMGetInstructionParent(inst)); }
static inline bool is_header(const Block *block) { return block->loop && block->loop->header == block; }
static inline unsigned loop_depth(const Block *block) { return block->loop ? block->loop->depth : 0; }

static inline bool loop_contains(const Loop *loop, const Block *block) {
    return loop->header->index <= block->index && block->index <= loop->last;
}

// These two need the loop to be in LLVM's simplified form.
static inline const Block *latch_of(const Loop *loop) {
    const BlockList *from = &loop->header->predecessors;
    return from->items[loop_contains(loop, from->items[0]) ? 0 : from->count - 1];
}

static inline const Block *preheader_of(const Loop *loop) {
    const BlockList *from = &loop->header->predecessors;
    return from->items[from->items[0] == latch_of(loop) ? from->count - 1 : 0];
}

static inline const Loop *outermost_loop(const Block *block) {
    const Loop *loop = block->loop;
    while (loop && loop->parent) loop = loop->parent;
    return loop;
}

// Whether the value is the same in every iteration because it is defined before the loop.
static inline bool is_outside(const Cfg *cfg, const Loop *loop, Value value) {
    return !LLVMIsAInstruction(value) || !loop_contains(loop, block_of(cfg, value));
}
