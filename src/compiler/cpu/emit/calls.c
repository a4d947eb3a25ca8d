// Vectorises each subroutine once. Its parameters have the shapes that all its calls have in common, and are passed as
// the emitter holds them; so is the mask, unless every call has all lanes.
//
// Needs: the plans are final and do not speculate. Some lane is active at a call.
// Guarantees: a subroutine runs for the active lanes of its call, and no others.
#include "compiler/cpu/emit/emit.h"
#include "compiler/ir/item.h"
#include "compiler/ir/subroutines.h"

#include <assert.h>
#include <llvm-c/DebugInfo.h>

typedef struct {
    Shape *shapes; // by parameter
    const Layout *entry_layout;
    Plan *plan;
    Value function;
} Subroutine;

static void note_call(const Plan *plan, Map *subroutines, const Block *block, Value call) {
    Gang *gang = plan->gang;
    Value callee = LLVMGetCalledValue(call);
    Subroutine *s = map_get(subroutines, callee);
    if (!s) {
        map_put(gang->arena, subroutines, callee, s = NEW(gang->arena, Subroutine, 1));
        *s = (Subroutine){.shapes = NEW(gang->arena, Shape, LLVMCountParams(callee)), .entry_layout = gang->uniform};
    }
    s->entry_layout = refine(gang, s->entry_layout, flow_of(plan, block)->mask_layout);
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(callee); i++)
        s->shapes[i] = join_shapes(gang, s->shapes[i], shape_of(plan, operand(call, i)), gang->uniform,
                                   LLVMTypeOf(operand(call, i)));
}

static void note_calls(const Plan *plan, Map *subroutines) {
    for (unsigned b = 0; b < plan->cfg->blocks.count; b++)
        EACH_IN_BLOCK(inst, plan->cfg->blocks.items[b]->ref)
            if (is_subroutine_call(inst)) note_call(plan, subroutines, plan->cfg->blocks.items[b], inst);
}

static bool passes_mask(const Gang *gang, const Subroutine *s, unsigned part) {
    return s->entry_layout != gang->uniform && s->entry_layout->twin[part] == part;
}

// How many scalars or vectors stand for a parameter; some may be twins, which are not passed.
static unsigned piece_count(const Gang *gang, const Subroutine *s, unsigned index) {
    Value param = LLVMGetParam(s->plan->function, index);
    return LLVMGetFirstUse(param) ? held_count(gang, s->shapes[index], LLVMTypeOf(param)) : 0;
}

static Type piece_type(const Gang *gang, const Subroutine *s, unsigned index, unsigned piece) {
    return held_type(gang, s->shapes[index], LLVMTypeOf(LLVMGetParam(s->plan->function, index)), piece);
}

static Value declare_function(const Unit *unit, const Gang *gang, const Subroutine *s) {
    const Ir *ir = &unit->ir;
    Value scalar = s->plan->function;
    LIST(Type) types = {0};
    for (unsigned i = 0; i < PARAM_ROOTS; i++) PUSH(ir->arena, types, LLVMTypeOf(LLVMGetParam(scalar, i)));
    for (unsigned part = 0; part < gang->parts; part++)
        if (passes_mask(gang, s, part)) PUSH(ir->arena, types, LLVMVectorType(ir->i1, gang->lanes));
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(scalar); i++)
        for (unsigned piece = 0; piece < piece_count(gang, s, i); piece++)
            if (piece_type(gang, s, i, piece)) PUSH(ir->arena, types, piece_type(gang, s, i, piece));
    Value function = LLVMAddFunction(ir->module, arena_printf(ir->arena, "%s.gangs", name_of(scalar)),
                                     LLVMFunctionType(ir->none, types.items, types.count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    describe_parameters(unit, function, false);
    set_mark(function, VECTOR_CODE_MARK);
    if (LLVMGetSubprogram(scalar)) LLVMSetSubprogram(function, LLVMGetSubprogram(scalar));
    return function;
}

Map declare_subroutines(Unit *unit, Gang *gang, Plan *const *plans, unsigned count) {
    Map subroutines = {0};
    ValueList bodies = list_bodies(unit);
    for (unsigned i = 0; i < count; i++) note_calls(plans[i], &subroutines);
    for (unsigned b = 1; b < bodies.count; b++) {
        Subroutine *s = map_get(&subroutines, bodies.items[b]);
        if (!s) continue;
        s->plan = make_plan(unit, gang, analyse_cfg(gang->arena, bodies.items[b]), s->shapes, s->entry_layout, false);
        s->function = declare_function(unit, gang, s);
        note_calls(s->plan, &subroutines);
    }
    return subroutines;
}

// The standard arguments are the caller's own: LLVM may have put in values that equal them in active lanes only.
void emit_subroutine_call(Emitter *e, Value call) {
    assert(!e->may_be_empty && !e->plan->speculates);
    const Gang *gang = e->gang;
    const Subroutine *s = map_get(e->subroutines, LLVMGetCalledValue(call));
    ValueList args = {0};
    for (unsigned i = 0; i < PARAM_ROOTS; i++)
        PUSH(e->ir->arena, args, lane_value(e, LLVMGetParam(e->plan->function, i), 0));
    for (unsigned part = 0; part < gang->parts; part++)
        if (passes_mask(gang, s, part)) PUSH(e->ir->arena, args, e->mask.part[part]);
    for (unsigned i = PARAM_ROOTS; i < LLVMGetNumArgOperands(call); i++) {
        const Layout *layout = s->shapes[i].layout;
        Value value = operand(call, i);
        for (unsigned piece = 0; piece < piece_count(gang, s, i); piece++)
            if (piece_type(gang, s, i, piece))
                PUSH(e->ir->arena, args,
                     is_scalar(gang, layout, LLVMTypeOf(value)) ? lane_value(e, value, layout->leader[piece])
                                                                : vector_value(e, value, piece));
    }
    build_call(e->ir, s->function, args.items, args.count);
}

static void emit_subroutine(Emitter *e, const Subroutine *s) {
    const Gang *gang = e->gang;
    Value *params = NEW(e->ir->arena, Value, LLVMCountParams(s->function)), *next = params + PARAM_ROOTS;
    LLVMGetParams(s->function, params);
    start_function(e->ir, s->function);
    Mask mask;
    for (unsigned part = 0; part < gang->parts; part++)
        mask.part[part] = passes_mask(gang, s, part)         ? *next++
                          : s->entry_layout == gang->uniform ? mask_from_bits(e->ir, ~UINT64_C(0), gang->lanes)
                                                             : mask.part[s->entry_layout->twin[part]];
    for (unsigned i = PARAM_ROOTS; i < LLVMCountParams(s->plan->function); i++) {
        Value *held = define(e, LLVMGetParam(s->plan->function, i));
        for (unsigned piece = 0; piece < piece_count(gang, s, i); piece++)
            if (piece_type(gang, s, i, piece)) held[piece] = *next++;
    }
    emit_plan(e, params, &mask);
    LLVMBuildRetVoid(e->builder);
}

void emit_subroutines(Unit *unit, Gang *gang, const Map *subroutines) {
    ValueList bodies = list_bodies(unit);
    for (unsigned b = 1; b < bodies.count; b++) {
        const Subroutine *s = map_get(subroutines, bodies.items[b]);
        if (!s) continue;
        Emitter e = {.plan = s->plan,
                     .unit = unit,
                     .gang = gang,
                     .ir = &unit->ir,
                     .builder = unit->ir.builder,
                     .subroutines = subroutines};
        emit_subroutine(&e, s);
    }
}
