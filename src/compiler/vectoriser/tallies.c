#include "compiler/vectoriser/tallies.h"

#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/backend/backend.h"
#include "compiler/passes/passes.h"
#include "compiler/vectoriser/vectoriser.h"

#include <assert.h>
#include <limits.h>

// How the kernel uses one buffer.
typedef struct {
    Value update; // like all the others
    bool is_observed;
    unsigned first_update, plain_end; // by block
} Use;

static bool is_blind_update(Value inst, Value like) {
    Fold fold, other;
    if (!find_fold(inst, &fold) || LLVMGetFirstUse(inst) || !is_integer(LLVMTypeOf(inst))) return false;
    return !like || (find_fold(like, &other) && fold == other && LLVMTypeOf(like) == LLVMTypeOf(inst));
}

static void note_pointer(const Unit *unit, Use *uses, const Block *block, Value inst, Value pointer) {
    ValueList origins = origins_of(unit->ir.arena, pointer);
    const Loop *loop = outermost_loop(block);
    for (unsigned i = 0; i < origins.count; i++) {
        const Root *root = root_of_param(unit, origins.items[i]);
        if (!root) continue;
        Use *use = &uses[root - unit->roots.items];
        if (is_plain_access(inst)) {
            use->plain_end = block->index + 1;
        } else if (origins.count == 1 && is_blind_update(inst, use->update)) {
            use->first_update = smaller(use->first_update, (loop ? loop->header : block)->index);
            use->update = inst;
        } else {
            use->is_observed = true;
        }
    }
}

// Whether a work-item may learn through it how far another group has come.
static bool listens(const Unit *unit, Value inst) {
    return address_operand(inst) >= 0 && !is_plain_access(inst) && LLVMGetFirstUse(inst) &&
           !is_unshared(unit, operand(inst, address_operand(inst)));
}

// Nobody can tell that an update came late if every plain access is ordered before it, or not at all.
bool plan_tallies(Unit *unit) {
    if (unit->key->tier < 2 || unit->request->kernel->calls_host || unit->code->info.waits) return true;
    assert_form(unit, unit->item, FORM_NORMAL);
    const Cfg *cfg = analyse_cfg(unit->ir.arena, unit->item);
    Use *uses = NEW(unit->ir.arena, Use, unit->roots.count);
    bool communicates = false;
    for (unsigned r = 0; r < unit->roots.count; r++) uses[r].first_update = UINT_MAX;
    for (unsigned b = 0; b < cfg->blocks.count; b++)
        EACH_IN_BLOCK(inst, cfg->blocks.items[b]->ref) {
            communicates |= listens(unit, inst);
            bool calls = LLVMIsACallInst(inst) && !has_prefix(callee_name(inst), BARRIER_FUNCTION);
            for (int i = 0; i < LLVMGetNumOperands(inst); i++)
                if (i == address_operand(inst) || (calls && is_pointer(LLVMTypeOf(operand(inst, i)))))
                    note_pointer(unit, uses, cfg->blocks.items[b], inst, operand(inst, i));
        }
    for (unsigned r = 0; r < unit->roots.count; r++) {
        Root *root = &unit->roots.items[r];
        const Use *use = &uses[r];
        if (root->kind != ROOT_BUFFER || !root->bytes || !root->distinct || !use->update || use->is_observed) continue;
        if (use->plain_end > use->first_update || (use->plain_end && communicates)) continue;
        assert(root->bytes <= MAX_SIZED_BYTES);
        Fold fold;
        find_fold(use->update, &fold);
        LLVMAtomicRMWBinOp operation = fold == FOLD_ADD ? LLVMAtomicRMWBinOpAdd : LLVMGetAtomicRMWBinOp(use->update);
        root->tally = (Tally){fold_identity(fold, LLVMTypeOf(use->update)), operation,
                              reserve_local(unit, round_up(root->bytes, CACHE_LINE_BYTES), CACHE_LINE_BYTES)};
    }
    return true;
}

static Value tally_start(const Unit *unit, const Root *root) {
    const Ir *ir = &unit->ir;
    return build_offset(ir, LLVMGetParam(unit->run, PARAM_SCRATCH), constant_int(ir->i64, (int64_t)root->tally.offset));
}

static Value buffer_start(const Unit *unit, const Root *root) {
    return LLVMGetParam(unit->run, PARAM_ROOTS + (unsigned)(root - unit->roots.items));
}

const Root *tallied_root(const Unit *unit, Value inst) {
    const Root *root = root_of_pointer(unit, operand(inst, 0));
    return root && root->tally.identity ? root : NULL;
}

Value tally_address(const Unit *unit, const Root *root, Value address) {
    const Ir *ir = &unit->ir;
    address = LLVMBuildPointerCast(ir->builder, address, ir->pointer, "");
    return build_offset(ir, tally_start(unit, root),
                        LLVMBuildPtrDiff2(ir->builder, ir->i8, address, buffer_start(unit, root), ""));
}

static void clear_line(const Unit *unit, const Root *root, Value offset, Value empty) {
    LLVMBuildStore(unit->ir.builder, empty, build_offset(&unit->ir, tally_start(unit, root), offset));
}

static void merge_line(const Unit *unit, const Root *root, Value offset, Value empty) {
    const Ir *ir = &unit->ir;
    LLVMBuilderRef b = ir->builder;
    Type type = LLVMTypeOf(root->tally.identity);
    Value line = build_offset(ir, tally_start(unit, root), offset);
    Value changed = LLVMBuildICmp(b, LLVMIntNE, LLVMBuildLoad2(b, LLVMTypeOf(empty), line, ""), empty, "");
    LaneLoop loop = open_lane_loop(ir, mask_bits(ir, changed));
    Value change = LLVMBuildLoad2(b, type, LLVMBuildGEP2(b, type, line, &loop.lane, 1, ""), "");
    Value target = LLVMBuildGEP2(b, type, build_offset(ir, buffer_start(unit, root), offset), &loop.lane, 1, "");
    LLVMBuildAtomicRMW(b, root->tally.operation, target, change, LLVMAtomicOrderingMonotonic, false);
    close_lane_loop(ir, loop);
}

static void visit_lines(const Unit *unit, void (*visit)(const Unit *, const Root *, Value offset, Value empty)) {
    const Ir *ir = &unit->ir;
    for (unsigned r = 0; r < unit->roots.count; r++) {
        const Root *root = &unit->roots.items[r];
        Value identity = root->tally.identity;
        if (!identity) continue;
        CountedLoop loop = open_loop(ir, constant_int(ir->i64, 0), constant_int(ir->i64, (int64_t)root->bytes),
                                     constant_int(ir->i64, CACHE_LINE_BYTES));
        visit(unit, root, loop.index, splat(ir, identity, CACHE_LINE_BYTES / size_of(ir, LLVMTypeOf(identity))));
        close_loop(ir, loop);
    }
}

void clear_tallies(Unit *unit) { visit_lines(unit, clear_line); }

void merge_tallies(Unit *unit) { visit_lines(unit, merge_line); }
