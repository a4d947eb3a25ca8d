// Privatises atomics. A small buffer that a kernel only counts into, such as a histogram, gets a copy in the thread's
// scratch memory. The updates go there as plain operations, and one atomic for each changed element follows when the
// box is done.
//
// Needs: FORM_NORMAL. The buffer is distinct and of known size. All its updates are one commutative operation on
// integers whose result is unused. No work-item can tell that they come late. Guarantees: the buffer is complete when
// the box is. Changes no code.
#include "compiler/analysis/cfg.h"
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/ir/subroutines.h"
#include "compiler/ir/vectors.h"
#include "compiler/targets/target.h"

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
bool privatise_atomics(Unit *unit) {
    if (unit->request->kernel->calls_host || unit->code->info.waits) return true;
    assert_form(unit, unit->item, FORM_NORMAL);
    const Cfg *cfg = analyse_cfg(unit->ir.arena, unit->item);
    Use *uses = NEW(unit->ir.arena, Use, unit->roots.count);
    bool communicates = false;
    for (unsigned r = 0; r < unit->roots.count; r++) uses[r].first_update = UINT_MAX;
    for (unsigned b = 0; b < cfg->blocks.count; b++)
        EACH_IN_BLOCK(inst, cfg->blocks.items[b]->ref) {
            communicates |= listens(unit, inst) || is_subroutine_call(inst);
            bool calls = LLVMIsACallInst(inst) && !is_barrier(inst);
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
        root->copy = (PrivateCopy){fold_identity(fold, LLVMTypeOf(use->update)), operation,
                                   reserve_local(unit, round_up(root->bytes, CACHE_LINE_BYTES), CACHE_LINE_BYTES)};
    }
    return true;
}
