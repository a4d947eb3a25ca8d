// Loads and stores. In order of preference they become scalar accesses, one vector access for each part, chunks and
// shuffles, or gathers and scatters. Nothing is accessed for an idle lane, and no alignment is assumed.
//
// Needs: FORM_ADDRESSED. A large root is aligned to LARGE_ALIGNMENT, which only streaming stores rely on.
// Guarantees: an access joins a group only across accesses that cannot overlap it.
#include "compiler/analysis/pointers.h"
#include "compiler/backend/backend.h"
#include "compiler/vectoriser/access.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPEN_GROUPS = 32, MAX_MEMBERS = 64 };

// ---- Groups ----

typedef struct {
    Access *access;
    Value origin;
    LIST(Member) written;  // stores through the same base since a group of loads began
    const Access *delayed; // the group of stores last added to those
} OpenGroup;

typedef struct {
    OpenGroup items[MAX_OPEN_GROUPS];
    unsigned count;
} OpenGroups;

static Access *new_access(const Emitter *e, Value inst) {
    Access *access = NEW(e->ir->arena, Access, 1);
    Member member = {.inst = inst};
    access->base = without_constant_offset(operand(inst, address_operand(inst)), &member.offset);
    access->layout = shape_of(e->plan, access->base).layout;
    access->type = accessed_type(inst);
    access->size = (unsigned)size_of(e->ir, access->type);
    access->stores = LLVMIsAStoreInst(inst);
    PUSH(e->ir->arena, access->members, member);
    return access;
}

static bool is_vector_element(const Emitter *e, Type type) {
    uint64_t bits = LLVMSizeOfTypeInBits(e->ir->data_layout, type);
    return is_element(type) && bits >= 8 && bits <= 64 && !(bits & (bits - 1));
}

static bool is_scalar_access(const Emitter *e, const Access *access) {
    if (!access->stores && is_held_as_scalars(e->plan, access->members.items[0].inst)) return true;
    return !is_vector_element(e, access->type) || refine(e->gang, access->layout, e->gang->uniform)->widest == 1;
}

static bool overlaps(const Emitter *e, const Member *members, unsigned count, const Access *access) {
    int64_t start = access->members.items[0].offset;
    for (unsigned i = 0; i < count; i++)
        if (members[i].offset < start + access->size &&
            start < members[i].offset + (int64_t)size_of(e->ir, accessed_type(members[i].inst)))
            return true;
    return false;
}

// Loads move up to the first of their group, and stores down to the last.
static bool survives(const Emitter *e, OpenGroup *group, const Access *access, Value origin) {
    const Access *open = group->access;
    if (!open->stores && !access->stores) return true;
    if (open->base != access->base) return !origins_may_overlap(e->unit, group->origin, origin);
    if (open->stores) return !overlaps(e, open->members.items, open->members.count, access);
    PUSH(e->ir->arena, group->written, access->members.items[0]);
    return true;
}

static bool can_join(const Emitter *e, const OpenGroup *group, const Access *access) {
    const Access *open = group->access;
    return open->base == access->base && open->stores == access->stores && open->size == access->size &&
           is_pointer(open->type) == is_pointer(access->type) && open->members.count < MAX_MEMBERS &&
           (uint64_t)llabs(open->members.items[0].offset - access->members.items[0].offset) <
               e->gang->lanes * open->size &&
           !overlaps(e, group->written.items, group->written.count, access);
}

// The earlier stores of a group move down to here, below the start of any open group of loads.
static void note_delay(const Emitter *e, OpenGroups *open, const Access *stores) {
    for (OpenGroup *group = open->items; group < open->items + open->count; group++) {
        if (group->access->stores || group->access->base != stores->base || group->delayed == stores) continue;
        group->delayed = stores;
        for (unsigned m = 0; m < stores->members.count; m++)
            PUSH(e->ir->arena, group->written, stores->members.items[m]);
    }
}

static unsigned smallest_group(const OpenGroups *open) {
    unsigned smallest = 0;
    for (unsigned i = 1; i < open->count; i++)
        if (open->items[i].access->members.count < open->items[smallest].access->members.count) smallest = i;
    return smallest;
}

// The oldest of the smallest groups makes room.
static unsigned open_slot(OpenGroups *open) {
    if (open->count < MAX_OPEN_GROUPS) return open->count++;
    unsigned closed = smallest_group(open), last = open->count - 1;
    memmove(open->items + closed, open->items + closed + 1, (last - closed) * sizeof *open->items);
    return last;
}

static void add_to_groups(Emitter *e, OpenGroups *open, Value inst) {
    Access *access = new_access(e, inst);
    Value origin = origin_of(e->ir->arena, access->base);
    unsigned kept = 0;
    for (unsigned i = 0; i < open->count; i++)
        if (survives(e, &open->items[i], access, origin)) open->items[kept++] = open->items[i];
    open->count = kept;
    if (is_scalar_access(e, access) || is_pointer(access->type) ||
        is_contiguous(e->gang, access->layout, 0, access->size))
        return;
    unsigned at = 0;
    while (at < open->count && !can_join(e, &open->items[at], access)) at++;
    if (at < open->count) {
        if (access->stores) note_delay(e, open, open->items[at].access);
        PUSH(e->ir->arena, open->items[at].access->members, access->members.items[0]);
    } else {
        at = open_slot(open);
        open->items[at] = (OpenGroup){.access = access, .origin = origin};
    }
    map_put(e->ir->arena, &e->groups, inst, open->items[at].access);
}

void group_accesses(Emitter *e) {
    OpenGroups open;
    open.count = 0;
    if (e->gang->size == 1) return;
    EACH_IN_BLOCK(inst, e->block->ref) {
        if (is_plain_access(inst))
            add_to_groups(e, &open, inst);
        else if (orders_memory(e->plan, inst))
            open.count = 0;
    }
}

// ---- Runs ----

static Value unaligned(Value access) {
    LLVMSetAlignment(access, 1);
    return access;
}

Value load_run(Emitter *e, const Access *access, Run run) {
    Value address = run.address, mask = run.mask;
    Type type = shaped_like(LLVMTypeOf(mask), access->type);
    if (is_full(mask)) return unaligned(LLVMBuildLoad2(e->builder, type, address, ""));
    Value load = build_intrinsic(e->ir, "llvm.masked.load", (Type[]){type, LLVMTypeOf(address)}, 2,
                                 (Value[]){address, mask, LLVMConstNull(type)}, 3);
    // LLVM 22 folds a masked load into a later select on the same mask, past any store between them.
    // This hides it until backend/prepare.c.
    return LLVMBuildFreeze(e->builder, load, "");
}

// Output that is too large for the caches, and is not read here, need not be fetched before it is written.
static bool should_stream(const Emitter *e, const Access *access, unsigned lane, int64_t offset, Value value) {
    const Root *root = LLVMIsAGetElementPtrInst(access->base) && !access->first
                           ? root_of_param(e->unit, operand(access->base, 0))
                           : NULL;
    unsigned vector = cpu_vector_bytes(e->unit->key->level);
    if (!root || !root->large || root->read || size_of(e->ir, LLVMTypeOf(value)) < vector) return false;
    Shape shape = shape_of(e->plan, operand(access->base, 1));
    return shape.align >= trailing_zeros(vector) && wrapping_add(known_part(shape, lane), offset) % vector == 0 &&
           e->gang->form.tile[e->gang->form.fastest] * access->size * access->members.count >= CACHE_LINE_BYTES;
}

void store_run(Emitter *e, const Access *access, Run run, Value value) {
    Value address = run.address, mask = run.mask;
    if (!is_full(mask))
        build_intrinsic(e->ir, "llvm.masked.store", (Type[]){LLVMTypeOf(value), LLVMTypeOf(address)}, 2,
                        (Value[]){value, address, mask}, 3);
    else if (should_stream(e, access, run.lane, run.offset, value))
        build_streaming_store(e->unit, address, value);
    else
        unaligned(LLVMBuildStore(e->builder, value, address));
}

Value address_or_spare(Emitter *e, Value active, Value address, uint64_t bytes) {
    if (LLVMIsAConstantInt(active) && !LLVMIsNull(active)) return address;
    if (!e->spare || size_of(e->ir, LLVMGetAllocatedType(e->spare)) < bytes) {
        e->spare = build_variable(e->ir, LLVMArrayType2(e->ir->i8, round_up(bytes, CACHE_LINE_BYTES)));
        LLVMSetAlignment(e->spare, sizeof(uint64_t));
    }
    return LLVMBuildSelect(e->builder, active, address,
                           LLVMBuildPointerCast(e->builder, e->spare, LLVMTypeOf(address), ""), "");
}

// ---- Scalar accesses ----

static Value load_scalar(Emitter *e, Value load, const Layout *layout, unsigned class) {
    Value pointer = operand(load, 0);
    bool always_valid = is_launch_data(pointer) && !split_address(e->ir, pointer).terms.count;
    Value active = always_valid ? constant_int(e->ir->i1, 1) : any_in_class(e, &e->mask, layout, class);
    if (LLVMIsNull(active)) return LLVMConstNull(LLVMTypeOf(load));
    Value address =
        address_or_spare(e, active, lane_address(e, pointer, layout->leader[class]), size_of(e->ir, LLVMTypeOf(load)));
    Value result = LLVMBuildLoad2(e->builder, LLVMTypeOf(load), address, "");
    LLVMSetOrdering(result, LLVMGetOrdering(load));
    return LLVMIsAtomic(load) ? result : unaligned(result);
}

static void load_scalars(Emitter *e, Value load) {
    const Layout *layout = shape_of(e->plan, load).layout;
    unsigned lanes = e->gang->lanes;
    Value *held = define(e, load);
    if (is_held_as_scalars(e->plan, load)) {
        for (unsigned class = 0; class < layout->class_count; class++)
            if (leads_in_batch(e, layout, class)) held[class] = load_scalar(e, load, layout, class);
        return;
    }
    for (unsigned lane = e->first_part * lanes; lane < e->end_part * lanes; lane++) {
        Value vector = lane % lanes ? held[lane / lanes] : LLVMGetPoison(vector_of(e, LLVMTypeOf(load)));
        held[lane / lanes] =
            LLVMBuildInsertElement(e->builder, vector, load_scalar(e, load, layout, layout->class_of[lane]),
                                   constant_int(e->ir->i32, lane % lanes), "");
    }
}

// Where the lanes of a part have one address, the last active one stores.
static void store_last_lanes(Emitter *e, Value store) {
    const Ir *ir = e->ir;
    for (unsigned part = e->first_part; part < e->end_part; part++) {
        if (LLVMIsNull(e->mask.part[part])) continue;
        Value bits = mask_bits(ir, e->mask.part[part]);
        Value lane = last_active_lane(ir, e->mask.part[part]);
        Value value = LLVMBuildExtractElement(e->builder, vector_value(e, operand(store, 0), part), lane, "");
        Value address = lane_address(e, operand(store, 1), part * e->gang->lanes);
        unaligned(
            LLVMBuildStore(e->builder, value,
                           address_or_spare(e, LLVMBuildIsNotNull(e->builder, bits, ""), address, sizeof(uint64_t))));
    }
}

static void store_scalars(Emitter *e, Value store) {
    Value value = operand(store, 0), pointer = operand(store, 1);
    const Layout *layout = refine(e->gang, shape_of(e->plan, pointer).layout, shape_of(e->plan, value).layout);
    if (layout->widest > 1 && is_vector_element(e, LLVMTypeOf(value))) {
        store_last_lanes(e, store);
        return;
    }
    for (unsigned class = 0; class < layout->class_count; class++) {
        Value active = leads_in_batch(e, layout, class) ? any_in_class(e, &e->mask, layout, class) : NULL;
        if (!active || LLVMIsNull(active)) continue;
        Value address = address_or_spare(e, active, lane_address(e, pointer, layout->leader[class]),
                                         size_of(e->ir, LLVMTypeOf(value)));
        unaligned(LLVMBuildStore(e->builder, lane_value(e, value, layout->leader[class]), address));
    }
}

// ---- Vector accesses ----

Value address_of_lane(Emitter *e, const Access *access, unsigned lane) {
    if (!access->listed_bases) return access->first ? access->first : lane_address(e, access->base, lane);
    const Ir *ir = e->ir;
    unsigned part = lane / e->gang->lanes;
    Value place =
        build_offset(ir, access->listed_offsets[part], constant_int(ir->i64, lane % e->gang->lanes * sizeof(int32_t)));
    return build_offset(ir, access->listed_bases[part], LLVMBuildLoad2(e->builder, ir->i32, place, ""));
}

static void access_contiguous(Emitter *e, Access *access, Member *member, unsigned part) {
    unsigned lane = part * e->gang->lanes;
    Value address = build_offset(e->ir, address_of_lane(e, access, lane), constant_int(e->ir->i64, member->offset));
    Run run = {lane, member->offset, address, access->mask.part[part]};
    if (access->stores)
        store_run(e, access, run, member->vectors[part]);
    else
        member->vectors[part] = load_run(e, access, run);
}

void serve_access(Emitter *e, Access *access) {
    Member *members = access->members.items, *end = members + access->members.count;
    double budget = 0;
    for (unsigned part = e->first_part; part < e->end_part; part++) {
        Value *mask = &access->mask.part[part];
        if (LLVMIsNull(*mask)) continue;
        if (is_contiguous(e->gang, access->layout, part, access->size)) {
            for (Member *m = members; m < end; m++) access_contiguous(e, access, m, part);
            *mask = LLVMConstNull(LLVMTypeOf(*mask));
        } else {
            double gather =
                gather_cost(e->unit->key->level, e->gang->lanes, access->size, access->stores, !LLVMIsAConstant(*mask));
            budget += access->members.count *
                      (access->first ? gather : fmin(gather, cost_in_registers(e->plan, members->inst)));
        }
    }
    if (budget == 0 || access_by_chunks(e, access, budget)) return;
    for (Member *m = members; m < end; m++) {
        // Members that overlap can need too many masks together, and few alone.
        Access alone = *access;
        alone.members.items = m;
        alone.members.count = 1;
        if (end - members > 1 && access_by_chunks(e, &alone, budget / access->members.count)) continue;
        for (unsigned part = e->first_part; part < e->end_part; part++)
            if (!LLVMIsNull(access->mask.part[part])) gather_or_scatter(e, access, m, part);
    }
}

static void access_vectors(Emitter *e, Access *access) {
    assert(!LLVMIsAtomic(access->members.items[0].inst));
    Member *members = access->members.items, *end = members + access->members.count;
    Type type = vector_of(e, access->type);
    const Layout *distinct = access->layout;
    for (Member *m = members; access->stores && m < end; m++)
        distinct = refine(e->gang, distinct, shape_of(e->plan, operand(m->inst, 0)).layout);
    access->mask = merge_twins(e, distinct);
    for (Member *m = members; m < end; m++)
        for (unsigned part = e->first_part; part < e->end_part; part++)
            m->vectors[part] = access->stores && !LLVMIsNull(access->mask.part[part])
                                   ? LLVMBuildBitCast(e->builder, vector_value(e, operand(m->inst, 0), part), type, "")
                                   : LLVMConstNull(type);
    if (!access_by_guess(e, access)) serve_access(e, access);
    for (Member *m = members; !access->stores && m < end; m++) {
        for (unsigned part = e->first_part; part < e->end_part; part++)
            m->vectors[part] = LLVMBuildBitCast(e->builder, m->vectors[part], vector_of(e, LLVMTypeOf(m->inst)), "");
        define_from_vectors(e, m->inst, m->vectors);
    }
}

void emit_access(Emitter *e, Value inst) {
    Access *access = map_get(&e->groups, inst);
    if (access && access->members.items[access->stores ? access->members.count - 1 : 0].inst != inst) return;
    if (!access) access = new_access(e, inst);
    // Keeps LLVM from merging, moving or dropping the access.
    bool fenced = LLVMGetVolatile(inst) && !is_unshared(e->unit, access->base);
    if (fenced) LLVMBuildFence(e->builder, LLVMAtomicOrderingAcquireRelease, true, "");
    if (!is_scalar_access(e, access))
        access_vectors(e, access);
    else if (access->stores)
        store_scalars(e, inst);
    else
        load_scalars(e, inst);
}
