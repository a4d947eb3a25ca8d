// OpenCL C has no atomic sum of floats, so kernels retry an exchange until it succeeds. In lockstep, lanes that share
// an address make each other fail, and the work grows with the square of their number. This turns such a loop into the
// operation that it stands for, whose result is the value with which the exchange succeeds at once.
//
// Needs: a loop of one block, with no other effect, that repeats exactly if the exchange fails. Its guess is what
// memory was last seen to hold, and neither the address nor the term depends on it.
// Guarantees: the loop's values are those of a run in which the first exchange succeeds.
#include "compiler/ir/unit.h"

static Value without_casts(Value value) {
    while (LLVMIsABitCastInst(value) || is_primitive(value, PRIMITIVE_CANONICAL_NAN)) value = operand(value, 0);
    return value;
}

static bool is_computed_from(Value value, Value source, LLVMBasicBlockRef block, unsigned depth) {
    enum { MAX_DEPTH = 6 };
    if (value == source) return true;
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != block) return false;
    bool found = depth == MAX_DEPTH;
    for (int i = 0; !found && i < LLVMGetNumOperands(value); i++)
        found = is_computed_from(operand(value, i), source, block, depth + 1);
    return found;
}

// Whether the block does nothing but try the exchange, and starts again with another guess exactly if that fails.
static bool is_retry_loop(Value exchange, Value guess) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exchange);
    Value branch = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || LLVMGetSuccessor(branch, 1) != block) return false;
    Value success = LLVMGetCondition(branch);
    if (!LLVMIsAExtractValueInst(success) || operand(success, 0) != exchange) return false;
    EACH_IN_BLOCK(inst, block) {
        bool is_pure = LLVMIsABinaryOperator(inst) || LLVMIsACastInst(inst) || LLVMIsAGetElementPtrInst(inst) ||
                       LLVMIsAExtractValueInst(inst) || is_primitive(inst, PRIMITIVE_CANONICAL_NAN) ||
                       (LLVMIsALoadInst(inst) && is_plain_access(inst));
        if (!is_pure && inst != guess && inst != exchange && inst != branch) return false;
    }
    return true;
}

// The guess must be what the memory was last seen to hold.
static bool follows_memory(Value exchange, Value guess) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exchange);
    if (!LLVMIsAInstruction(guess) || LLVMGetInstructionParent(guess) != block) return false;
    Value seen = LLVMIsAPHINode(guess) ? without_casts(incoming_from(guess, block)) : guess;
    if (LLVMIsAExtractValueInst(seen)) return operand(seen, 0) == exchange;
    if (!LLVMIsALoadInst(seen)) return false;
    Value addresses[] = {operand(seen, 0), operand(exchange, 0)};
    for (unsigned i = 0; i < 2; i++)
        while (LLVMIsAAddrSpaceCastInst(addresses[i])) addresses[i] = operand(addresses[i], 0);
    return addresses[0] == addresses[1];
}

// Moves what depends on the guess after `position`.
static void sink_users(const Ir *ir, Value guess, Value position) {
    Value after = LLVMGetNextInstruction(position);
    Map moved = {0};
    map_put(ir->arena, &moved, guess, guess);
    for (Value inst = LLVMGetNextInstruction(guess), next; inst != position; inst = next) {
        bool depends = false;
        next = LLVMGetNextInstruction(inst);
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) depends |= map_get(&moved, operand(inst, i)) != NULL;
        if (!depends) continue;
        map_put(ir->arena, &moved, inst, inst);
        LLVMInstructionRemoveFromParent(inst);
        LLVMPositionBuilderBefore(ir->builder, after);
        LLVMInsertIntoBuilder(ir->builder, inst);
    }
}

// A volatile load that gave only a first guess would otherwise stay.
static void drop_guess(Value guess, Value with) {
    for (unsigned i = 0; LLVMIsAPHINode(guess) && i < LLVMCountIncoming(guess); i++) {
        Value first = without_casts(operand(guess, i));
        if (LLVMIsALoadInst(first) && !LLVMGetNextUse(LLVMGetFirstUse(first))) LLVMSetVolatile(first, false);
    }
    replace(guess, with);
}

static bool replace_loop(const Ir *ir, Value exchange) {
    LLVMBuilderRef b = ir->builder;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exchange);
    Value guess = without_casts(operand(exchange, 1)), sum = without_casts(operand(exchange, 2));
    LLVMOpcode opcode = opcode_of(sum);
    if ((opcode != LLVMFAdd && opcode != LLVMFSub) || is_vector(LLVMTypeOf(sum))) return false;
    // An atomic sum of halves gives other NaNs than the loop's arithmetic.
    if (LLVMGetTypeKind(LLVMTypeOf(sum)) == LLVMHalfTypeKind) return false;
    unsigned side = opcode == LLVMFAdd && without_casts(operand(sum, 1)) == guess;
    Value change = operand(sum, !side), address = operand(exchange, 0);
    if (without_casts(operand(sum, side)) != guess || !is_retry_loop(exchange, guess) ||
        !follows_memory(exchange, guess) || is_computed_from(change, guess, block, 0) ||
        is_computed_from(address, guess, block, 0))
        return false;
    build_before(ir, exchange);
    Value old = LLVMBuildAtomicRMW(b, opcode == LLVMFAdd ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpFSub, address,
                                   change, LLVMGetCmpXchgSuccessOrdering(exchange), false);
    Value outcome = LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(exchange)), operand(exchange, 1), 0, "");
    outcome = LLVMBuildInsertValue(b, outcome, constant_int(ir->i1, 1), 1, "");
    build_before(ir, LLVMGetNextInstruction(old));
    Value right_guess = LLVMBuildBitCast(b, old, LLVMTypeOf(guess), "");
    replace(exchange, outcome);
    sink_users(ir, guess, right_guess);
    drop_guess(guess, right_guess);
    return true;
}

bool find_float_atomics(Unit *unit) {
    ValueList exchanges = {0};
    EACH_INSTRUCTION(inst, unit->item)
        if (LLVMIsAAtomicCmpXchgInst(inst)) PUSH(unit->ir.arena, exchanges, inst);
    for (unsigned i = 0; i < exchanges.count; i++) unit->changed |= replace_loop(&unit->ir, exchanges.items[i]);
    return true;
}
