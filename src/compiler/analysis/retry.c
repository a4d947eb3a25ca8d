// Runs a loop symbolically. Two values are known to be equal if they have the same symbol. The first
// compare-and-exchange whose outcome is open is taken to succeed in one run and to fail in another.
#include "compiler/analysis/retry.h"

#include "compiler/analysis/pointers.h"

#include <string.h>

// One to fail, one to succeed, and one to notice.
enum { ITERATIONS = 3 };

typedef struct Symbolic {
    Value constant;                    // if it is one
    const struct Symbolic *fields[2];  // of the result of a compare-and-exchange
    const struct Symbolic **operands;  // of a pure instruction
    Value insertion;                   // the instruction, if it is a vector with one element set
    const struct Symbolic *other_than; // a value that it is known to differ from
} Symbolic;

typedef struct {
    const Symbolic *address, *value;
    Value origin;
} Cell;

typedef struct {
    const Ir *ir;
    const Cfg *cfg;
    const Loop *loop;
    bool first_succeeds, has_decided;
    Map symbols;
    Map results; // of pure instructions: the last symbol made for each
    LIST(Cell) memory;
    bool *reached; // by block
} Solo;

static Symbolic *fresh(const Solo *r) { return NEW(r->ir->arena, Symbolic, 1); }

static const Symbolic *symbol_of(Solo *r, Value value) {
    Symbolic *symbol = map_get(&r->symbols, value);
    if (symbol) return symbol;
    map_put(r->ir->arena, &r->symbols, value, symbol = fresh(r));
    if (LLVMIsAConstantInt(value)) symbol->constant = value;
    return symbol;
}

static const Symbolic *truth(Solo *r, bool value) { return symbol_of(r, constant_int(r->ir->i1, value)); }

// Constants are held as integers, so that a cast of the bits changes no symbol.
static const Symbolic *input(Solo *r, Value inst, unsigned index) {
    Value value = operand(inst, index);
    return symbol_of(r,
                     LLVMIsAConstantFP(value) ? LLVMConstBitCast(value, integer_for(r->ir, LLVMTypeOf(value))) : value);
}

// ---- Memory ----

static const Symbolic *read_cell(Solo *r, Value access) {
    const Symbolic *address = input(r, access, address_operand(access));
    for (unsigned i = 0; i < r->memory.count; i++)
        if (r->memory.items[i].address == address) return r->memory.items[i].value;
    Cell cell = {address, fresh(r), origin_of(r->ir->arena, operand(access, address_operand(access)))};
    PUSH(r->ir->arena, r->memory, cell);
    return cell.value;
}

static void forget_written(Solo *r, Value inst) {
    ValueList targets = written_pointers(r->ir->arena, inst);
    for (unsigned t = 0; t < targets.count; t++) {
        Value origin = origin_of(r->ir->arena, targets.items[t]);
        unsigned kept = 0;
        for (const Cell *cell = r->memory.items; cell && cell < r->memory.items + r->memory.count; cell++)
            if (!may_be_same_origin(origin, cell->origin)) r->memory.items[kept++] = *cell;
        r->memory.count = kept;
    }
}

static const Symbolic *run_exchange(Solo *r, Value exchange) {
    const Symbolic *old = read_cell(r, exchange);
    const Block *block = latch_of(r->loop);
    forget_written(r, exchange);
    // The new value is certain only if every iteration comes here.
    while (block && block != block_of(r->cfg, exchange)) block = block->dominator;
    if (block)
        PUSH(r->ir->arena, r->memory,
             (Cell){input(r, exchange, 0), input(r, exchange, 1), origin_of(r->ir->arena, operand(exchange, 0))});
    return old;
}

static const Symbolic *run_compare_exchange(Solo *r, Value exchange) {
    const Symbolic *old = read_cell(r, exchange), *expected = input(r, exchange, 1);
    Symbolic *result = fresh(r);
    bool decides = old != expected && !r->has_decided;
    r->has_decided |= decides;
    if (decides && !r->first_succeeds) {
        ((Symbolic *)old)->other_than = expected;
        *result = (Symbolic){.fields = {old, truth(r, false)}};
        return result;
    }
    forget_written(r, exchange);
    *result = old == expected || decides ? (Symbolic){.fields = {expected, truth(r, true)}}
                                         : (Symbolic){.fields = {old, fresh(r)}};
    return result;
}

// ---- Values ----

// 1 for a test of equality, -1 for one of inequality, and else 0.
static int equality_sense(Value inst) {
    if (LLVMIsAICmpInst(inst))
        return (LLVMGetICmpPredicate(inst) == LLVMIntEQ) - (LLVMGetICmpPredicate(inst) == LLVMIntNE);
    if (!LLVMIsAFCmpInst(inst)) return 0;
    return (LLVMGetFCmpPredicate(inst) == LLVMRealOEQ) - (LLVMGetFCmpPredicate(inst) == LLVMRealUNE);
}

// NULL unless the loop has set that element.
static const Symbolic *element_of(const Symbolic *vector, Type type, const Symbolic *index) {
    for (; index->constant && vector->insertion && LLVMTypeOf(vector->insertion) == type;
         vector = vector->operands[0]) {
        Value place = vector->operands[2]->constant;
        if (!place) return NULL;
        if (LLVMConstIntGetZExtValue(place) == LLVMConstIntGetZExtValue(index->constant)) return vector->operands[1];
    }
    return NULL;
}

// NULL if the operands do not settle the result.
static const Symbolic *simplify(Solo *r, Value inst, const Symbolic **in) {
    LLVMOpcode opcode = opcode_of(inst);
    int sense = equality_sense(inst);
    if (opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast) return in[0];
    if (opcode == LLVMExtractElement) return element_of(in[0], LLVMTypeOf(operand(inst, 0)), in[1]);
    if (opcode == LLVMExtractValue) return in[0]->fields[0] ? in[0]->fields[LLVMGetIndices(inst)[0]] : NULL;
    if (opcode == LLVMSelect && in[0]->constant) return in[LLVMIsNull(in[0]->constant) ? 2 : 1];
    if (opcode == LLVMSelect) return in[1] == in[2] ? in[1] : NULL;
    if (sense && in[0] == in[1]) return truth(r, sense > 0);
    if (sense && (in[0]->other_than == in[1] || in[1]->other_than == in[0])) return truth(r, sense < 0);
    const Symbolic *absorbing = truth(r, opcode == LLVMOr);
    if ((opcode == LLVMAnd || opcode == LLVMOr) && (in[0] == absorbing || in[1] == absorbing)) return absorbing;
    bool folds =
        is_integer(LLVMTypeOf(inst)) && (LLVMIsABinaryOperator(inst) || LLVMIsACastInst(inst) || opcode == LLVMICmp);
    Value constants[2];
    for (int i = 0; folds && i < LLVMGetNumOperands(inst); i++)
        folds = (constants[i] = in[i]->constant) && LLVMTypeOf(constants[i]) == LLVMTypeOf(operand(inst, i));
    return folds ? symbol_of(r, build_like(r->ir, inst, constants)) : NULL;
}

// With the operands that it had in the last iteration, it has the same result.
static const Symbolic *run_pure(Solo *r, Value inst) {
    unsigned count = (unsigned)LLVMGetNumOperands(inst);
    const Symbolic **in = NEW(r->ir->arena, const Symbolic *, count);
    for (unsigned i = 0; i < count; i++) in[i] = input(r, inst, i);
    const Symbolic *simpler = simplify(r, inst, in);
    if (simpler) return simpler;
    Symbolic *last = map_get(&r->results, inst);
    if (last && !memcmp(last->operands, in, count * sizeof *in)) return last;
    map_put(r->ir->arena, &r->results, inst, last = fresh(r));
    last->operands = in;
    last->insertion = LLVMIsAInsertElementInst(inst);
    return last;
}

// ---- Control ----

static bool may_take(Solo *r, const Block *from, const Block *to) {
    Value branch = LLVMGetBasicBlockTerminator(from->ref);
    if (!r->reached[from->index]) return false;
    Value condition = from->successors.count == 2 ? symbol_of(r, LLVMGetCondition(branch))->constant : NULL;
    return !condition || from->successors.items[LLVMIsNull(condition)] == to;
}

static const Symbolic *run_phi(Solo *r, const Block *block, Value phi) {
    const Symbolic *common = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        if (LLVMIsUndef(operand(phi, i)) || !may_take(r, block_for(r->cfg, LLVMGetIncomingBlock(phi, i)), block))
            continue;
        if (common && common != input(r, phi, i)) return fresh(r);
        common = input(r, phi, i);
    }
    return common ? common : fresh(r);
}

static const Symbolic *run_instruction(Solo *r, const Block *block, Value inst) {
    if (block->loop == r->loop) {
        if (LLVMIsAPHINode(inst)) return run_phi(r, block, inst);
        if (LLVMIsALoadInst(inst)) return read_cell(r, inst);
        if (LLVMIsAAtomicCmpXchgInst(inst)) return run_compare_exchange(r, inst);
        if (LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg)
            return run_exchange(r, inst);
        bool is_pure = LLVMIsACallInst(inst) ? is_pure_call(inst) : address_operand(inst) < 0;
        if (is_pure && LLVMTypeOf(inst) != r->ir->none && !LLVMIsAAllocaInst(inst)) return run_pure(r, inst);
    }
    forget_written(r, inst);
    return fresh(r);
}

// Returns whether it may come round again.
static bool run_iteration(Solo *r) {
    const Block *header = r->loop->header, *latch = latch_of(r->loop);
    for (unsigned b = header->index; b <= r->loop->last; b++) {
        const Block *block = r->cfg->blocks.items[b];
        bool reached = block == header;
        for (unsigned p = 0; p < block->predecessors.count; p++)
            reached |= block->predecessors.items[p]->index < b && may_take(r, block->predecessors.items[p], block);
        if (!(r->reached[b] = reached)) continue;
        EACH_IN_BLOCK(inst, block->ref)
            if (block != header || !LLVMIsAPHINode(inst))
                map_put(r->ir->arena, &r->symbols, inst, run_instruction(r, block, inst));
    }
    if (!may_take(r, latch, header)) return false;
    LIST(const Symbolic *) next = {0};
    EACH_PHI(phi, header->ref) PUSH(r->ir->arena, next, run_phi(r, header, phi));
    EACH_PHI(phi, header->ref) map_put(r->ir->arena, &r->symbols, phi, *next.items++);
    return true;
}

static bool ends_alone(const Ir *ir, const Cfg *cfg, const Loop *loop, bool first_succeeds) {
    Solo r = {ir, cfg, loop, first_succeeds, .reached = NEW(ir->arena, bool, cfg->blocks.count)};
    for (unsigned i = 0; i < ITERATIONS; i++)
        if (!run_iteration(&r)) return true;
    return false;
}

bool is_retry(const Ir *ir, const Cfg *cfg, const Loop *loop) {
    return ends_alone(ir, cfg, loop, true) && ends_alone(ir, cfg, loop, false);
}
