// Finds out whether the kernel waits: whether it has a loop whose exit depends on an atomic or volatile read, and that
// is no lock-free retry. Also keeps LLVM from moving accesses past the atomics with which work-items talk, as programs
// for OpenCL 1.x count on that without a fence.
//
// Needs: simple loops. Subroutines are as the source alone decides, and nothing of the launch is folded in, so that all
// variants agree on `waits`. Guarantees: a kernel that waits keeps nothing of global memory in registers across an
// atomic or volatile access, and has no streaming stores. It has one lane if a work-item might wait for one that
// precedes it in its gang.
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/analysis/retry.h"
#include "compiler/ir/subroutines.h"
#include "compiler/ir/unit.h"

#include <string.h>

static bool has_atomics(Value function) {
    EACH_INSTRUCTION(inst, function)
        if (address_operand(inst) >= 0 && LLVMIsAtomic(inst)) return true;
    return false;
}

#define LISTENS_MARK "weft.listens"
#define FENCES_MARK "weft.fences"

// Whether its result may tell what other work-items have done meanwhile. Calls that do so are those on pipes.
static bool listens(Arena *arena, Value inst) {
    if (is_subroutine_call(inst)) return has_mark(LLVMGetCalledValue(inst), LISTENS_MARK);
    if (!LLVMGetFirstUse(inst)) return false;
    if (LLVMIsACallInst(inst)) return has_atomics(LLVMGetCalledValue(inst));
    return address_operand(inst) >= 0 && !is_plain_access(inst) && !is_private(arena, operand(inst, 0));
}

static bool is_device_fence(Value inst) {
    if (is_subroutine_call(inst)) return has_mark(LLVMGetCalledValue(inst), FENCES_MARK);
    return LLVMIsAFenceInst(inst) && !LLVMIsAtomicSingleThread(inst);
}

static bool has_device_fence(const Cfg *cfg, const Loop *loop) {
    for (unsigned b = loop->header->index; b <= loop->last; b++)
        EACH_IN_BLOCK(inst, cfg->blocks.items[b]->ref)
            if (is_device_fence(inst)) return true;
    return false;
}

// The reads that the loop waits on. A fence makes a plain one as good as a volatile one.
static ValueList find_polls(const Dependences *dependences, const Loop *loop) {
    const Ir *ir = dependences->ir;
    ValueList slice = backward_slice(dependences, loop, exits_of(ir, dependences->cfg, loop)), polls = {0};
    bool is_fenced = has_device_fence(dependences->cfg, loop);
    for (unsigned i = 0; i < slice.count; i++) {
        Value inst = slice.items[i];
        bool rereads = is_fenced && LLVMIsALoadInst(inst) && !is_private(ir->arena, operand(inst, 0)) &&
                       !is_launch_data(operand(inst, 0));
        bool may_reread = is_fenced && is_subroutine_call(inst);
        if (rereads || may_reread || listens(ir->arena, inst)) PUSH(ir->arena, polls, inst);
    }
    return polls.count && !is_retry(ir, dependences->cfg, loop) ? polls : (ValueList){0};
}

// ---- Lanes ----

static bool is_place_in_row(Value value) {
    while (LLVMIsATruncInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value)) value = operand(value, 0);
    return is_primitive(value, PRIMITIVE_LOCAL_LINEAR_ID) ||
           (is_primitive(value, PRIMITIVE_LOCAL_ID) && LLVMIsNull(operand(value, 0)));
}

// Whether only the first work-item of a row gets here, which no lane of its gang precedes.
static bool is_for_first_item(const Block *block) {
    for (; block->dominator; block = block->dominator) {
        const Block *from = block->dominator;
        if (block->predecessors.count > 1 || from->successors.count != 2) continue;
        Value test = LLVMIsAICmpInst(LLVMGetCondition(LLVMGetBasicBlockTerminator(from->ref)));
        if (test && LLVMGetICmpPredicate(test) == (from->successors.items[0] == block ? LLVMIntEQ : LLVMIntNE) &&
            is_place_in_row(operand(test, 0)) && LLVMIsNull(operand(test, 1)))
            return true;
    }
    return false;
}

// With a barrier in every iteration, all work-items leave together.
static bool runs_in_step(const Loop *loop) {
    for (const Block *block = latch_of(loop); block && loop_contains(loop, block); block = block->dominator)
        EACH_IN_BLOCK(inst, block->ref)
            if (is_barrier(inst)) return true;
    return false;
}

// Lanes that have left a loop stand still until all have. That holds nobody up unless they have yet to write what the
// others poll.
static bool is_written_elsewhere(const Unit *unit, Value poll) {
    Arena *arena = unit->ir.arena;
    if (unit->has_subroutines) return true;
    Value origin = origin_of(arena, operand(poll, 0));
    EACH_INSTRUCTION(inst, unit->item) {
        ValueList targets = written_pointers(arena, inst);
        for (unsigned i = 0; inst != poll && i < targets.count; i++)
            if (!is_private(arena, targets.items[i]) &&
                origins_may_overlap(unit, origin, origin_of(arena, targets.items[i])))
                return true;
    }
    return false;
}

static void examine_loops(Unit *unit, Value function) {
    const Cfg *cfg = analyse_cfg(unit->ir.arena, function);
    Dependences dependences = analyse_dependences(&unit->ir, cfg);
    for (unsigned b = 0; b < cfg->blocks.count; b++) {
        const Block *block = cfg->blocks.items[b];
        ValueList polls = is_header(block) ? find_polls(&dependences, block->loop) : (ValueList){0};
        if (!polls.count) continue;
        unit->code->info.waits = true;
        remark(unit, polls.items[0], "waiting", "a loop waits on this read, so groups run one by one and in order");
        if (is_for_first_item(block) || runs_in_step(block->loop)) continue;
        for (unsigned i = 0; i < polls.count && !unit->waits_for_lanes; i++)
            unit->waits_for_lanes = is_written_elsewhere(unit, polls.items[i]);
    }
}

// ---- Ordering ----

static void fence_volatile(const Ir *ir, Value access) {
    Value places[] = {access, LLVMGetNextInstruction(access)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        build_before(ir, places[i]);
        LLVMBuildFence(ir->builder, LLVMAtomicOrderingAcquireRelease, true, "");
    }
}

// An update that only acquires can still be skipped where it would change nothing.
static void order_relaxed(Value atomic, bool waits) {
    if (LLVMIsAAtomicCmpXchgInst(atomic)) {
        if (LLVMGetCmpXchgSuccessOrdering(atomic) != LLVMAtomicOrderingMonotonic) return;
        LLVMSetCmpXchgSuccessOrdering(atomic, LLVMAtomicOrderingAcquireRelease);
        LLVMSetCmpXchgFailureOrdering(atomic, LLVMAtomicOrderingAcquire);
    } else if (LLVMGetOrdering(atomic) == LLVMAtomicOrderingMonotonic) {
        bool only_acquires = LLVMIsALoadInst(atomic) || (!waits && is_idempotent_update(atomic));
        LLVMSetOrdering(atomic, only_acquires              ? LLVMAtomicOrderingAcquire
                                : LLVMIsAStoreInst(atomic) ? LLVMAtomicOrderingRelease
                                                           : LLVMAtomicOrderingAcquireRelease);
    }
}

static void order_accesses(Unit *unit, Value function, bool waits) {
    EACH_INSTRUCTION(inst, function) {
        if (address_operand(inst) < 0 || is_plain_access(inst)) continue;
        Value pointer = operand(inst, address_operand(inst));
        if (is_unshared(unit, pointer) || is_private(unit->ir.arena, pointer)) continue;
        if (LLVMIsAtomic(inst))
            order_relaxed(inst, waits);
        else if (waits)
            fence_volatile(&unit->ir, inst);
    }
}

static void forget_distinctness(Unit *unit) {
    for (unsigned r = 0; r < unit->roots.count; r++) {
        Root *root = &unit->roots.items[r];
        if (root->kind != ROOT_BUFFER) continue;
        root->distinct = root->large = false;
        remove_attribute(unit->item, PARAM_ROOTS + r + 1, "noalias");
    }
}

bool find_possible_polls(Unit *unit) {
    ValueList bodies = list_bodies(unit);
    for (unsigned b = bodies.count; b-- > 0;)
        EACH_INSTRUCTION(inst, bodies.items[b]) {
            bool is_poll = listens(unit->ir.arena, inst), is_fence = is_device_fence(inst);
            if (is_poll && b) set_mark(bodies.items[b], LISTENS_MARK);
            if (is_fence && b) set_mark(bodies.items[b], FENCES_MARK);
            unit->changed |= is_poll || is_fence;
        }
    return true;
}

bool find_waiting(Unit *unit) {
    assert_form(unit, unit->item, FORM_INLINED);
    ValueList bodies = list_bodies(unit);
    for (unsigned b = 0; b < bodies.count; b++) examine_loops(unit, bodies.items[b]);
    for (unsigned b = 0; b < bodies.count; b++) order_accesses(unit, bodies.items[b], unit->code->info.waits);
    if (unit->code->info.waits) forget_distinctness(unit);
    return true;
}
