// A region holds all that can follow its barrier, so a row of barriers that may each be skipped gives regions of
// quadratic size. This adds a barrier after every few of them, where all paths meet.
//
// Needs: FORM_NORMAL. All work-items that have not returned reach the same barriers.
// Guarantees: each work-item passes a new barrier exactly once, unless it has returned.
#include "compiler/analysis/cfg.h"
#include "compiler/analysis/form.h"

enum { MAX_SKIPPABLE = 4 };

bool add_join_barriers(Unit *unit) {
    assert_form(unit, unit->item, FORM_NORMAL);
    if (!unit->has_barriers || gang_is_group(unit, &unit->gang)) return true;
    const Cfg *cfg = analyse_cfg(unit->ir.arena, unit->item);
    unsigned reach = 0, skippable = 0;
    Value model = NULL;
    for (unsigned b = 0; b < cfg->blocks.count; b++) {
        const Block *block = cfg->blocks.items[b];
        bool is_on_every_path = reach <= b && !block->loop;
        if (is_on_every_path && skippable > MAX_SKIPPABLE && block->successors.count) {
            build_before(&unit->ir, first_non_phi(block->ref));
            LLVMInsertIntoBuilder(unit->ir.builder, LLVMInstructionClone(model));
        }
        EACH_IN_BLOCK(inst, block->ref) {
            if (!is_barrier(inst)) continue;
            model = inst;
            skippable = is_on_every_path ? 0 : skippable + !block->loop;
        }
        for (unsigned s = 0; s < block->successors.count; s++)
            if (block->successors.items[s]->successors.count)
                reach = (unsigned)larger(reach, block->successors.items[s]->index);
    }
    return true;
}
