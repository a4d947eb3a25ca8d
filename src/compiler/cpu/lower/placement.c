// Lays out private memory. Nothing recurses, so a subroutine's variables have a fixed place, after those of its
// callers.
//
// A variable whose address is only used for loads and stores is interleaved: the same element of all lanes lies side by
// side. It may be passed to subroutines that do no more with it, if all that those parameters point to gets one grain.
//
// Needs: a private access is as aligned as it says. No pass runs between this one and cpu/lower/addresses.c.
// Guarantees: every access to an interleaved variable is a multiple of its grain, or lies within one. Changes no code.
#include "compiler/cpu/lower/placement.h"

#include "compiler/analysis/pointers.h"
#include "compiler/ir/subroutines.h"

enum { PRIVATE_ALIGNMENT = 16, MAX_GRAIN = 8 };

// Variables and parameters that share a layout.
typedef struct Family {
    struct Family *parent;
    unsigned votes[MAX_GRAIN + 1], limit;
    bool escapes;
} Family;

typedef struct {
    const Ir *ir;
    Map families;
} Survey;

static Family *family_of(Survey *s, Value origin) {
    Family *family = map_get(&s->families, origin);
    if (!family) {
        family = NEW(s->ir->arena, Family, 1);
        family->limit = MAX_GRAIN;
    }
    while (family->parent) family = family->parent;
    map_put(s->ir->arena, &s->families, origin, family);
    return family;
}

static void unite(Family *a, Family *b) {
    if (a == b) return;
    a->parent = b;
    b->escapes |= a->escapes;
    b->limit = smaller(a->limit, b->limit);
    for (unsigned size = 1; size <= MAX_GRAIN; size++) b->votes[size] += a->votes[size];
}

static void note_access(const Ir *ir, Family *family, Value access) {
    Type type = accessed_type(access);
    uint64_t size = size_of(ir, type), alignment = LLVMGetAlignment(access);
    family->escapes |= !is_element(type) || (size > 1 && LLVMSizeOfTypeInBits(ir->data_layout, type) != 8 * size);
    uint64_t kept = (size | alignment) & -(size | alignment);
    if (kept < size && kept < family->limit) family->limit = (unsigned)kept;
    if (size <= MAX_GRAIN) family->votes[size] += size == 4 ? 4 : 1;
}

static void note_uses(Survey *s, Value origin) {
    Arena *arena = s->ir->arena;
    Family *family = family_of(s, origin);
    ValueList work = {0};
    Map seen = {0};
    PUSH(arena, work, origin);
    while (work.count && !family->escapes) {
        Value pointer = work.items[--work.count];
        EACH_USE(use, pointer) {
            Value user = LLVMGetUser(use);
            if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand(user, 0) != pointer)) {
                note_access(s->ir, family, user);
            } else if (!LLVMIsAICmpInst(user) && !is_subroutine_call(user) && !map_get(&seen, user)) {
                family->escapes |= !is_pointer(LLVMTypeOf(user)) || origin_of(arena, user) != origin;
                map_put(arena, &seen, user, user);
                PUSH(arena, work, user);
            }
        }
    }
}

static void note_parameter(Survey *s, Value param, unsigned index) {
    note_uses(s, param);
    EACH_USE(use, LLVMGetParamParent(param)) {
        Value origin = origin_of(s->ir->arena, operand(LLVMGetUser(use), index));
        if (origin && (LLVMIsAAllocaInst(origin) || is_own_parameter(origin)))
            unite(family_of(s, origin), family_of(s, param));
        else if (!origin || !LLVMIsAConstantPointerNull(origin))
            family_of(s, param)->escapes = true;
    }
}

static bool is_pointer_parameter(Value function, unsigned index) {
    Value param = LLVMGetParam(function, index);
    return is_pointer(LLVMTypeOf(param)) && LLVMGetFirstUse(param) && is_subroutine(function);
}

static void survey(Survey *s, Value function) {
    EACH_INSTRUCTION(inst, function)
        if (LLVMIsAAllocaInst(inst)) note_uses(s, inst);
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(function); i++)
        if (is_pointer_parameter(function, i)) note_parameter(s, LLVMGetParam(function, i), i);
}

// Its grain is the commonest size of access that every access is aligned for.
static Placement *add_placement(Unit *unit, Survey *s, Value origin) {
    const Family *family = family_of(s, origin);
    Placement *placement = NEW(s->ir->arena, Placement, 1);
    for (unsigned size = 1; size <= family->limit && !family->escapes && !unit->keeps_vectors; size *= 2)
        if (family->votes[size] >= family->votes[placement->grain]) placement->grain = size;
    map_put(s->ir->arena, &unit->placements, origin, placement);
    return placement;
}

// Returns the end of the function's variables.
static uint64_t place_frame(Unit *unit, Survey *s, Value function, uint64_t end) {
    EACH_INSTRUCTION(inst, function) {
        if (!LLVMIsAAllocaInst(inst)) continue;
        Placement *placement = add_placement(unit, s, inst);
        uint64_t alignment = larger(LLVMGetAlignment(inst), PRIVATE_ALIGNMENT);
        placement->used = LLVMConstIntGetZExtValue(operand(inst, 0)) *
                          LLVMABISizeOfType(s->ir->data_layout, LLVMGetAllocatedType(inst));
        placement->size = round_up(placement->used, alignment);
        placement->offset = round_up(end, alignment);
        end = placement->offset + placement->size;
    }
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(function); i++)
        if (is_pointer_parameter(function, i)) add_placement(unit, s, LLVMGetParam(function, i));
    return end;
}

bool place_variables(Unit *unit) {
    Survey s = {.ir = &unit->ir};
    ValueList bodies = list_bodies(unit);
    Map ends = {0};
    uint64_t first = unit->private_bytes;
    unit->placements = (Map){0};
    for (unsigned b = 0; b < bodies.count; b++) {
        EACH_INSTRUCTION(inst, bodies.items[b])
            if (LLVMIsAAllocaInst(inst) && !LLVMIsAConstantInt(operand(inst, 0)))
                return refuse(unit, "an array has a variable length");
        survey(&s, bodies.items[b]);
    }
    for (unsigned b = 0; b < bodies.count; b++) {
        uint64_t start = first;
        EACH_USE(use, bodies.items[b]) start = larger(start, (uintptr_t)map_get(&ends, function_of(LLVMGetUser(use))));
        uint64_t end = place_frame(unit, &s, bodies.items[b], start);
        map_put(s.ir->arena, &ends, bodies.items[b], (void *)(uintptr_t)end);
        unit->private_bytes = larger(unit->private_bytes, end);
    }
    return unit->private_bytes <= MAX_PRIVATE_BYTES ||
           refuse(unit, "it needs more than %d MiB of private memory for each work-item", MAX_PRIVATE_BYTES >> 20);
}
