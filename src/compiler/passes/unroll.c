// Unrolls the loops that LLVM would leave, where that turns gathers into shuffles.
//
// The steps of a reduction, scan or sorting network double or halve a distance. Unrolled, each has constant lane
// offsets. In a walk, each work-item reads along its own row. Unrolled, the loads of several steps form a block that
// the gang loads row by row and transposes.
//
// Needs: simple loops. A loop gets a counter only if constants settle the step at which its latch leaves.
// Guarantees: LLVM does the unrolling, so a wrong guess of a step costs only speed.
#include "compiler/analysis/form.h"
#include "compiler/analysis/pointers.h"
#include "compiler/passes/passes.h"
#include "compiler/vectoriser/plan.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 16, MAX_PHIS = 16, MAX_UNROLLED_SIZE = 2500, ROUNDS = 3, MAX_WALK_SIZE = 100, MAX_WALK_BYTES = 16 };

static unsigned size_of_loop(const Cfg *cfg, const Loop *loop) {
    enum { INNER_STEPS = 4 };
    unsigned size = 0;
    for (unsigned i = loop->header->index; i <= loop->last; i++)
        EACH_IN_BLOCK(inst, cfg->blocks.items[i]->ref) size += cfg->blocks.items[i]->loop == loop ? 1 : INNER_STEPS;
    return size;
}

// A count of 0 unrolls it fully.
static void request_unrolling(const Ir *ir, const Loop *loop, unsigned count) {
    const char *name = count ? "llvm.loop.unroll.count" : "llvm.loop.unroll.full";
    LLVMMetadataRef hint[] = {LLVMMDStringInContext2(ir->context, name, strlen(name)),
                              LLVMValueAsMetadata(constant_int(ir->i32, count))};
    LLVMMetadataRef self = LLVMTemporaryMDNode(ir->context, NULL, 0);
    LLVMMetadataRef items[] = {self, LLVMMDNodeInContext2(ir->context, hint, count ? 2 : 1)};
    Value id = LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, items, 2));
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(latch_of(loop)->ref), metadata_kind(ir, "llvm.loop"), id);
    LLVMMetadataReplaceAllUsesWith(self, LLVMValueAsMetadata(id));
}

// ---- Steps ----

// The value in an iteration whose phis are known, or NULL.
static Value evaluate(const Ir *ir, const Map *phis, Value value, unsigned depth) {
    if (LLVMIsAConstantInt(value)) return value;
    if (LLVMIsAPHINode(value)) return map_get(phis, value);
    if (depth > 6 || !(LLVMIsABinaryOperator(value) || LLVMIsAICmpInst(value) || LLVMIsACastInst(value))) return NULL;
    if (!is_integer(LLVMTypeOf(value))) return NULL;
    Value in[2];
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!(in[i] = evaluate(ir, phis, operand(value, i), depth + 1))) return NULL;
    return LLVMIsAConstantInt(build_like(ir, value, in));
}

static bool is_geometric(Value step) {
    LLVMOpcode opcode = opcode_of(step);
    return opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMMul || opcode == LLVMSDiv ||
           opcode == LLVMUDiv;
}

// 0 unless the loop has a geometric phi, and ends at its latch after a few steps.
static unsigned count_steps(const Ir *ir, const Loop *loop) {
    LLVMBasicBlockRef header = loop->header->ref, latch = latch_of(loop)->ref;
    Value branch = LLVMGetBasicBlockTerminator(latch);
    if (loop->header->predecessors.count != 2 || LLVMGetNumSuccessors(branch) != 2 || !LLVMIsABranchInst(branch))
        return 0;
    Map phis = {0};
    bool geometric = false;
    build_before(ir, branch);
    EACH_PHI(phi, header) {
        Value start = LLVMIsAConstantInt(incoming_from(phi, preheader_of(loop)->ref));
        map_put(ir->arena, &phis, phi, start);
        geometric |= start && is_geometric(incoming_from(phi, latch));
    }
    for (unsigned steps = 1; geometric && steps <= MAX_STEPS && phis.count <= MAX_PHIS; steps++) {
        Value condition = evaluate(ir, &phis, LLVMGetCondition(branch), 0);
        if (!condition) return 0;
        if (LLVMGetSuccessor(branch, LLVMIsNull(condition)) != header) return steps;
        Map next = {0};
        EACH_PHI(phi, header) map_put(ir->arena, &next, phi, evaluate(ir, &phis, incoming_from(phi, latch), 0));
        phis = next;
    }
    return 0;
}

// A counter lets LLVM see the number of steps.
static void make_counted(const Ir *ir, const Loop *loop, unsigned steps) {
    LLVMBasicBlockRef from[] = {preheader_of(loop)->ref, latch_of(loop)->ref};
    Value branch = LLVMGetBasicBlockTerminator(from[1]);
    build_before(ir, LLVMGetFirstInstruction(loop->header->ref));
    Value counter = LLVMBuildPhi(ir->builder, ir->i32, "");
    build_before(ir, branch);
    Value next = LLVMBuildAdd(ir->builder, counter, constant_int(ir->i32, 1), "");
    LLVMAddIncoming(counter, (Value[]){constant_int(ir->i32, 0), next}, from, 2);
    LLVMIntPredicate predicate = LLVMGetSuccessor(branch, 0) == loop->header->ref ? LLVMIntNE : LLVMIntEQ;
    LLVMSetCondition(branch, LLVMBuildICmp(ir->builder, predicate, next, constant_int(ir->i32, steps), ""));
}

static bool mark_steps(Unit *unit) {
    const Ir *ir = &unit->ir;
    const Cfg *cfg = analyse_cfg(ir->arena, unit->item);
    unsigned size = 0;
    bool marked = false;
    EACH_INSTRUCTION(inst, unit->item) size++;
    for (unsigned i = 0; i < cfg->blocks.count; i++) {
        const Loop *loop = is_header(cfg->blocks.items[i]) ? cfg->blocks.items[i]->loop : NULL;
        unsigned steps = loop ? count_steps(ir, loop) : 0;
        if (!steps || size + steps * size_of_loop(cfg, loop) > MAX_UNROLLED_SIZE) continue;
        size += steps * size_of_loop(cfg, loop);
        make_counted(ir, loop, steps);
        request_unrolling(ir, loop, 0);
        marked = true;
        i = loop->last;
    }
    return marked;
}

bool unroll_steps(Unit *unit) {
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (!run_stock_passes(unit, unit->item, "lower-switch,fix-irreducible,loop-simplify")) return false;
        if (!mark_steps(unit)) break;
        if (!run_stock_passes(unit, unit->item, "loop(loop-unroll-full),sccp,simplifycfg")) return false;
    }
    return true;
}

// ---- Walks ----

// What one iteration adds to a value; false if that is not a constant.
static bool find_step(const Cfg *cfg, const Loop *loop, Value value, int64_t *step, unsigned depth) {
    int64_t a = 0, b = 0;
    *step = 0;
    if (is_outside(cfg, loop, value)) return true;
    if (depth > 8) return false;
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMPHI) {
        Value next = block_of(cfg, value) == loop->header ? incoming_from(value, latch_of(loop)->ref) : value;
        bool adds = opcode_of(next) == LLVMAdd || opcode_of(next) == LLVMGetElementPtr;
        return adds && operand(next, 0) == value && is_constant_int(operand(next, 1), step);
    }
    if (!LLVMIsACastInst(value) && !LLVMIsABinaryOperator(value) && opcode != LLVMGetElementPtr) return false;
    if (!find_step(cfg, loop, operand(value, 0), &a, depth + 1)) return false;
    if (!LLVMIsACastInst(value) && !find_step(cfg, loop, operand(value, 1), &b, depth + 1)) return false;
    if (opcode == LLVMMul && is_constant_int(operand(value, 1), &b))
        *step = (int64_t)((uint64_t)a * (uint64_t)b);
    else if (LLVMIsACastInst(value) || opcode == LLVMAdd || opcode == LLVMGetElementPtr)
        *step = wrapping_add(a, b);
    else
        return !a && !b;
    return true;
}

int64_t walk_step(const Cfg *cfg, Value access) {
    const Block *block = block_of(cfg, access);
    const Loop *loop = block->loop;
    int64_t step;
    if (!loop || loop->last != loop->header->index || block->predecessors.count != 2 || !is_plain_access(access))
        return 0;
    if (!find_step(cfg, loop, operand(access, address_operand(access)), &step, 0)) return 0;
    return step > 0 && step <= MAX_WALK_BYTES && size_of_loop(cfg, loop) <= MAX_WALK_SIZE ? step : 0;
}

unsigned walk_limit(const Cfg *cfg, const Loop *loop, unsigned parts) {
    return smaller(MAX_UNROLLED_SIZE / (size_of_loop(cfg, loop) * parts), MAX_STEPS);
}

static bool has_own_row(const Plan *plan, Value access) {
    const Layout *layout = shape_of(plan, operand(access, address_operand(access))).layout;
    unsigned last = plan->gang->lanes - 1;
    return layout->widest > plan->gang->lanes / 2 || llabs(offset_from_leader(layout, last)) >= last * MAX_WALK_BYTES;
}

// Rows of uneven length get half a block, as their ends are gathered.
static unsigned walk_length(const Plan *plan, const Block *block) {
    unsigned length = 0, bytes = cpu_vector_bytes(plan->unit->key->level);
    EACH_IN_BLOCK(inst, block->ref) {
        int64_t step = address_operand(inst) >= 0 ? walk_step(plan->cfg, inst) : 0;
        if (step && has_own_row(plan, inst) && bytes / step > length) length = bytes / (unsigned)step;
    }
    length = smaller(length, MAX_STEPS) / (flow_of(plan, block)->loses_lanes ? 2 : 1);
    length = smaller(length, walk_limit(plan->cfg, block->loop, plan->gang->parts));
    return length ? 1u << (31 - __builtin_clz(length)) : 0;
}

bool unroll_walks(Unit *unit) {
    if (unit->key->tier < 2 || unit->gang.lanes == 1) return true;
    assert_form(unit, unit->item, FORM_NORMAL | FORM_ADDRESSED);
    Gang gang;
    open_gang(&gang, unit->ir.arena, unit->gang);
    const Cfg *cfg = analyse_cfg(unit->ir.arena, unit->item);
    const Plan *plan = make_plan(unit, &gang, cfg, NULL, gang.uniform, true);
    bool marked = false;
    for (unsigned i = 0; i < cfg->blocks.count; i++) {
        unsigned length = is_header(cfg->blocks.items[i]) ? walk_length(plan, cfg->blocks.items[i]) : 0;
        if (length < 2) continue;
        request_unrolling(&unit->ir, cfg->blocks.items[i]->loop, length);
        marked = true;
    }
    return !marked ||
           (run_stock_passes(unit, unit->item, "loop-unroll<O1;no-partial;no-peeling;no-upperbound>,simplifycfg") &&
            lower_addresses(unit) && merge_narrow_accesses(unit) && normalise_control(unit));
}
