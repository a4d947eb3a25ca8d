// The code that clears, addresses and merges the copies that cpu/lower/privatise.c has planned.
#include "compiler/cpu/emit/emit.h"

static Value copy_start(const Unit *unit, const Root *root) {
    const Ir *ir = &unit->ir;
    return build_offset(ir, LLVMGetParam(unit->run, PARAM_SCRATCH), constant_int(ir->i64, (int64_t)root->copy.offset));
}

static Value buffer_start(const Unit *unit, const Root *root) {
    return LLVMGetParam(unit->run, PARAM_ROOTS + (unsigned)(root - unit->roots.items));
}

Value address_in_copy(const Unit *unit, const Root *root, Value address) {
    const Ir *ir = &unit->ir;
    address = LLVMBuildPointerCast(ir->builder, address, ir->pointer, "");
    return build_offset(ir, copy_start(unit, root),
                        LLVMBuildPtrDiff2(ir->builder, ir->i8, address, buffer_start(unit, root), ""));
}

static void clear_line(const Unit *unit, const Root *root, Value offset, Value empty) {
    LLVMBuildStore(unit->ir.builder, empty, build_offset(&unit->ir, copy_start(unit, root), offset));
}

static void merge_line(const Unit *unit, const Root *root, Value offset, Value empty) {
    const Ir *ir = &unit->ir;
    LLVMBuilderRef b = ir->builder;
    Type type = LLVMTypeOf(root->copy.identity);
    Value line = build_offset(ir, copy_start(unit, root), offset);
    Value changed = LLVMBuildICmp(b, LLVMIntNE, LLVMBuildLoad2(b, LLVMTypeOf(empty), line, ""), empty, "");
    LaneLoop loop = open_lane_loop(ir, mask_bits(ir, changed));
    Value change = LLVMBuildLoad2(b, type, LLVMBuildGEP2(b, type, line, &loop.lane, 1, ""), "");
    Value target = LLVMBuildGEP2(b, type, build_offset(ir, buffer_start(unit, root), offset), &loop.lane, 1, "");
    LLVMBuildAtomicRMW(b, root->copy.operation, target, change, LLVMAtomicOrderingMonotonic, false);
    close_lane_loop(ir, loop);
}

static void visit_lines(const Unit *unit, void (*visit)(const Unit *, const Root *, Value offset, Value empty)) {
    const Ir *ir = &unit->ir;
    for (unsigned r = 0; r < unit->roots.count; r++) {
        const Root *root = &unit->roots.items[r];
        Value identity = root->copy.identity;
        if (!identity) continue;
        CountedLoop loop = open_loop(ir, constant_int(ir->i64, 0), constant_int(ir->i64, (int64_t)root->bytes),
                                     constant_int(ir->i64, CACHE_LINE_BYTES));
        visit(unit, root, loop.index, splat(ir, identity, CACHE_LINE_BYTES / size_of(ir, LLVMTypeOf(identity))));
        close_loop(ir, loop);
    }
}

void clear_private_copies(Unit *unit) { visit_lines(unit, clear_line); }

void merge_private_copies(Unit *unit) { visit_lines(unit, merge_line); }
