// Groups the loads, or the stores, of a block that differ only in a constant offset, so that they can share chunks.
//
// Needs: FORM_ADDRESSED.
// Guarantees: an access joins a group only across accesses that cannot overlap it.
#include "compiler/analysis/pointers.h"
#include "compiler/cpu/memory/access.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OPEN_GROUPS = 32, MAX_MEMBERS = 64 };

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

Access *new_access(const Emitter *e, Value inst) {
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
    if (is_pointer(access->type) || choose_access(e->plan, inst, 0, NULL) != ACCESS_IRREGULAR) return;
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
