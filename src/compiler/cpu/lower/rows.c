// Marks for unrolling the loops in which each work-item reads along its own row. The loads of several steps then form a
// block, which the gang loads row by row and transposes.
//
// Needs: FORM_NORMAL, FORM_ADDRESSED and the gang.
// Guarantees: LLVM does the unrolling, so a wrong guess of a step costs only speed.
#include "compiler/analysis/form.h"
#include "compiler/analysis/loops.h"
#include "compiler/shapes/plan.h"
#include "compiler/targets/target.h"

#include <stdlib.h>

static bool has_own_row(const Plan *plan, Value access) {
    const Layout *layout = shape_of(plan, operand(access, address_operand(access))).layout;
    unsigned last = plan->gang->lanes - 1;
    return layout->widest > plan->gang->lanes / 2 ||
           llabs(offset_from_leader(layout, last)) >= last * MAX_ROW_STEP_BYTES;
}

// Rows of uneven length get half a block, as their ends are gathered.
static unsigned unroll_count(const Plan *plan, const Block *block) {
    unsigned length = 0, bytes = plan->unit->target->vector_bytes;
    EACH_IN_BLOCK(inst, block->ref) {
        int64_t step = address_operand(inst) >= 0 ? row_step(plan->cfg, inst) : 0;
        if (step && has_own_row(plan, inst) && bytes / step > length) length = bytes / (unsigned)step;
    }
    length = smaller(length, MAX_STEPS) / (flow_of(plan, block)->loses_lanes ? 2 : 1);
    length = smaller(length, row_unroll_limit(plan->cfg, block->loop, plan->gang->parts));
    return length ? 1u << (31 - __builtin_clz(length)) : 0;
}

bool mark_rows(Unit *unit) {
    assert_form(unit, unit->item, FORM_NORMAL | FORM_ADDRESSED);
    Gang gang;
    open_gang(&gang, unit->ir.arena, unit->gang);
    const Cfg *cfg = analyse_cfg(unit->ir.arena, unit->item);
    const Plan *plan = make_plan(unit, &gang, cfg, NULL, gang.uniform, true);
    for (unsigned i = 0; i < cfg->blocks.count; i++) {
        unsigned length = is_header(cfg->blocks.items[i]) ? unroll_count(plan, cfg->blocks.items[i]) : 0;
        if (length < 2) continue;
        request_unrolling(&unit->ir, cfg->blocks.items[i]->loop, length);
        unit->unrolls_rows = true;
    }
    return true;
}
