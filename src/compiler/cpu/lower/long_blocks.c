// Splits long blocks, as instruction selection and scheduling take quadratic time in a block.
//
// Needs: no pass follows.
// Guarantees: no result changes. A block whose address is taken is not merged again.
#include "compiler/ir/unit.h"

enum { MAX_BLOCK_SIZE = 400 };

bool split_long_blocks(Unit *unit) {
    EACH_BLOCK(block, unit->item) {
        unsigned size = 0;
        bool is_split = false;
        EACH_IN_BLOCK(inst, block) {
            size += !LLVMIsAPHINode(inst) && !LLVMIsAGetElementPtrInst(inst) && !LLVMIsAAllocaInst(inst);
            if (size < MAX_BLOCK_SIZE) continue;
            LLVMBasicBlockRef head = split_before(&unit->ir, inst);
            if (is_split) LLVMBlockAddress(unit->item, head);
            is_split = true;
            size = 0;
        }
        if (is_split) LLVMBlockAddress(unit->item, block);
    }
    return true;
}
