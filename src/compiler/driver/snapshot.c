// Only the cost model can tell that a kernel had better keep its own vector types, and it needs them split to tell. So
// the second tier sets the code aside before it is shaped, and shapes that copy if the model chooses one lane.
//
// Needs: the ids are lowered.
// Guarantees: what the model has told the runtime of its choices stays.
#include "compiler/ir/unit.h"

struct Snapshot {
    Unit unit;
    LLVMModuleRef module;
};

// The module's context frees the copy.
bool take_snapshot(Unit *unit) {
    Arena *arena = unit->ir.arena;
    struct Snapshot *snapshot = unit->snapshot = NEW(arena, struct Snapshot, 1);
    snapshot->unit = *unit;
    snapshot->unit.roots.items = arena_copy(arena, unit->roots.items, unit->roots.count * sizeof(Root));
    snapshot->module = LLVMCloneModule(unit->ir.module);
    return true;
}

bool restore_snapshot(Unit *unit) {
    const struct Snapshot *snapshot = unit->snapshot;
    bool is_scalar = !unit->vector_bytes;
    ir_close(&unit->ir);
    *unit = snapshot->unit;
    ir_open(&unit->ir, unit->ir.arena, snapshot->module);
    unit->item = LLVMGetNamedFunction(snapshot->module, ITEM_NAME);
    unit->keeps_vectors = true;
    unit->one_lane = is_scalar;
    return true;
}
