// Marks for unrolling the steps of reductions, scans and sorting networks, which double or halve a distance. Each step
// then has constant lane offsets, so gathers become shuffles.
//
// Needs: reducible control flow with simple loops, and no switch.
// Guarantees: a loop gets a counter only if constants settle the step at which its latch leaves.
#include "compiler/analysis/loops.h"
#include "compiler/ir/unit.h"

enum { MAX_PHIS = 16 };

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

bool mark_steps(Unit *unit) {
    const Ir *ir = &unit->ir;
    const Cfg *cfg = analyse_cfg(ir->arena, unit->item);
    unsigned size = instruction_count(unit->item);
    for (unsigned i = 0; i < cfg->blocks.count; i++) {
        const Loop *loop = is_header(cfg->blocks.items[i]) ? cfg->blocks.items[i]->loop : NULL;
        unsigned steps = loop ? count_steps(ir, loop) : 0;
        if (!steps || size + steps * size_of_loop(cfg, loop) > MAX_UNROLLED_SIZE) continue;
        size += steps * size_of_loop(cfg, loop);
        make_counted(ir, loop, steps);
        request_unrolling(ir, loop, 0);
        unit->changed = true;
        i = loop->last;
    }
    return true;
}
