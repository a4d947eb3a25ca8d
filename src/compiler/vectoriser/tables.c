// Small arrays that each lane indexes in its own way need no gather. A private one is searched row by row, and a table
// is held in registers and permuted.
//
// Needs: a private array is interleaved at the size of the access. A table's size is known, and each offset is proved
// to be a multiple of the element's size; the alignment that a load states is not used. Guarantees: only bytes of the
// object are read, and a store changes only its own lane's column.
#include "compiler/analysis/pointers.h"
#include "compiler/backend/backend.h"
#include "compiler/vectoriser/access.h"

#include <assert.h>
#include <math.h>

enum { MAX_DEPTH = 6 };

// In cycles.
static const double ROW_LOAD = 1, ROW_STORE = 1.5, TABLE_PIECE = 0.6;

// The part of an object that an access can reach: rows of a private array, or bytes of a table.
typedef struct {
    int64_t start;
    uint64_t count; // 0 if it is not known
} Reach;

// ---- Private arrays ----

static Reach rows_of(const Ir *ir, Value inst, Value base) {
    Value rows = LLVMGetMetadata(inst, metadata_kind(ir, ROWS_METADATA)), extent[2];
    if (!rows || param_index(operand(base, 0)) != PARAM_PRIVATE) return (Reach){0};
    LLVMGetMDNodeOperands(rows, extent);
    return (Reach){LLVMConstIntGetSExtValue(extent[0]), LLVMConstIntGetZExtValue(extent[1])};
}

static void search_rows(Emitter *e, const Access *access, Member *member, unsigned part, Addresses at, Reach rows) {
    const Ir *ir = e->ir;
    unsigned lanes = e->gang->lanes;
    Value own[MAX_GANG_SIZE], result = LLVMConstNull(vector_of(e, access->type));
    for (unsigned i = 0; i < lanes; i++)
        own[i] = constant_int(ir->i32, (part * lanes + i) * access->size - member->offset);
    Value row_offsets = LLVMBuildSub(e->builder, at.offsets, LLVMConstVector(own, lanes), "");
    for (int64_t row = 0; row < (int64_t)rows.count; row++) {
        int64_t offset = (rows.start + row * access->size) * e->gang->size;
        Value here =
            LLVMBuildICmp(e->builder, LLVMIntEQ, row_offsets, constant_int(LLVMTypeOf(row_offsets), offset), "");
        Run run = {.address = build_offset(ir, at.base, constant_int(ir->i64, offset + part * lanes * access->size)),
                   .mask = mask_from_bits(ir, ~UINT64_C(0), lanes)};
        Value old = load_run(e, access, run);
        if (access->stores)
            store_run(e, access, run,
                      LLVMBuildSelect(e->builder, mask_and(ir, here, access->mask.part[part]), member->vectors[part],
                                      old, ""));
        else
            result = LLVMBuildSelect(e->builder, here, old, result, "");
    }
    if (!access->stores) member->vectors[part] = result;
}

// ---- Tables ----

// The largest value that an offset can have, if it cannot be negative either.
static uint64_t upper_bound(Value value, unsigned depth) {
    const uint64_t unknown = UINT32_MAX;
    int64_t constant;
    LLVMOpcode opcode = depth < MAX_DEPTH && LLVMIsAInstruction(value) ? opcode_of(value) : 0;
    if (opcode == LLVMZExt && offset_bits(LLVMTypeOf(operand(value, 0))) <= 16)
        return (UINT64_C(1) << offset_bits(LLVMTypeOf(operand(value, 0)))) - 1;
    if (!opcode || !LLVMIsABinaryOperator(value) || !is_constant_int(operand(value, 1), &constant) || constant < 0)
        return unknown;
    uint64_t inner = upper_bound(operand(value, 0), depth + 1);
    if (opcode == LLVMAnd) return (uint64_t)constant;
    if (opcode == LLVMLShr) return inner >> constant % 32;
    return opcode == LLVMMul && inner * (uint64_t)constant < unknown ? inner * (uint64_t)constant : unknown;
}

static uint64_t object_bytes(const Unit *unit, Value origin) {
    const Root *root = root_of_param(unit, origin);
    if (root) return root->bytes;
    return LLVMIsAGlobalVariable(origin) ? size_of(&unit->ir, LLVMGlobalGetValueType(origin)) : 0;
}

static Type word_for(const Ir *ir, Value load) { return size_of(ir, LLVMTypeOf(load)) > 4 ? ir->i64 : ir->i32; }

// Whether an offset is a multiple of `size`, a power of two.
static bool is_multiple(Value value, uint64_t size, unsigned depth) {
    int64_t constant;
    if (size == 1) return true;
    if (is_constant_int(value, &constant)) return (uint64_t)constant % size == 0;
    LLVMOpcode opcode = depth < MAX_DEPTH && LLVMIsAInstruction(value) ? opcode_of(value) : 0;
    if (opcode == LLVMMul || opcode == LLVMAnd)
        return is_multiple(operand(value, 1), size, depth + 1) || is_multiple(operand(value, 0), size, depth + 1);
    if (opcode == LLVMShl)
        return is_constant_int(operand(value, 1), &constant) && constant >= trailing_zeros((int64_t)size);
    unsigned first = opcode == LLVMSelect;
    return (opcode == LLVMAdd || opcode == LLVMSelect) && is_multiple(operand(value, first), size, depth + 1) &&
           is_multiple(operand(value, first + 1), size, depth + 1);
}

// Every element that the load can reach lies a multiple of its size from the start, and so within one word.
static Reach table_of(const Plan *plan, Value inst, Value base, int64_t offset) {
    const Unit *unit = plan->unit;
    uint64_t size = size_of(&unit->ir, accessed_type(inst));
    if (!LLVMIsALoadInst(inst) || !is_multiple(operand(base, 1), size, 0)) return (Reach){0};
    uint64_t bytes = object_bytes(unit, operand(base, 0)), reach = upper_bound(operand(base, 1), 0) + size;
    bool is_window = reach <= MAX_TABLE_BYTES && offset >= 0 && (uint64_t)offset + reach <= bytes;
    uint64_t skew = (uint64_t)offset % size;
    Reach table = is_window ? (Reach){offset, reach} : (Reach){(int64_t)skew, bytes > skew ? bytes - skew : 0};
    unsigned word_bytes = (unsigned)size_of(&unit->ir, word_for(&unit->ir, inst));
    return table.count <= table_limit(unit->key->level, plan->gang->lanes, word_bytes) ? table : (Reach){0};
}

static void look_up(Emitter *e, const Access *access, Member *member, unsigned part, Addresses at, Reach table) {
    const Ir *ir = e->ir;
    LLVMBuilderRef b = e->builder;
    Type word = word_for(ir, member->inst), type = LLVMTypeOf(at.offsets);
    Value pieces[MAX_TABLE_BYTES / CACHE_LINE_BYTES];
    assert(table.count && table.count <= MAX_TABLE_BYTES && (member->offset - table.start) % access->size == 0);
    unsigned count = 0, piece_bytes = cpu_vector_bytes(e->unit->key->level), word_bytes = (unsigned)size_of(ir, word);
    for (uint64_t done = 0; done < table.count; done += piece_bytes) {
        uint64_t left = table.count - done;
        Run run = {.address = build_offset(ir, at.base, constant_int(ir->i64, table.start + (int64_t)done)),
                   .mask =
                       mask_from_bits(ir, left < piece_bytes ? (UINT64_C(1) << left) - 1 : ~UINT64_C(0), piece_bytes)};
        pieces[count++] = LLVMBuildBitCast(b, load_run(e, &(Access){.type = ir->i8}, run),
                                           LLVMVectorType(word, piece_bytes / word_bytes), "");
    }
    Value offsets = LLVMBuildAdd(b, at.offsets, constant_int(type, member->offset - table.start), "");
    Value indices = LLVMBuildLShr(b, offsets, constant_int(type, trailing_zeros(word_bytes)), "");
    Value words =
        build_table_permutation(e->unit, pieces, count, LLVMBuildZExtOrBitCast(b, indices, vector_of(e, word), ""));
    member->vectors[part] = extract_elements(e, access, words, LLVMBuildAnd(b, offsets, constant_int(type, 3), ""));
}

// ---- Either ----

double cost_in_registers(const Plan *plan, Value inst) {
    const Ir *ir = &plan->unit->ir;
    int64_t offset;
    Value base = without_constant_offset(operand(inst, address_operand(inst)), &offset);
    if (!LLVMIsAGetElementPtrInst(base) || LLVMTypeOf(operand(base, 1)) != ir->i32) return INFINITY;
    if (shape_of(plan, base).layout->widest == 1) return INFINITY;
    uint64_t rows = rows_of(ir, inst, base).count, bytes = table_of(plan, inst, base, offset).count;
    if (rows) return (double)rows * (LLVMIsAStoreInst(inst) ? ROW_STORE : ROW_LOAD) * registers_per_part(plan, ir->i32);
    if (!bytes) return INFINITY;
    return TABLE_PIECE * ceil((double)bytes / CACHE_LINE_BYTES) * registers_per_part(plan, word_for(ir, inst));
}

bool access_in_registers(Emitter *e, const Access *access, Member *member, unsigned part, Addresses at) {
    if (cost_in_registers(e->plan, member->inst) >
        gather_cost(e->unit->key->level, e->gang->lanes, access->size, access->stores, true))
        return false;
    Reach rows = rows_of(e->ir, member->inst, access->base);
    if (rows.count)
        search_rows(e, access, member, part, at, rows);
    else
        look_up(e, access, member, part, at, table_of(e->plan, member->inst, access->base, member->offset));
    return true;
}
