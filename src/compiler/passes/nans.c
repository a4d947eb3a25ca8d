// Makes every NaN that arithmetic gives the same one. Its sign and payload would otherwise depend on whether LLVM
// folded the operation, on the order of the operands and on where a negation went. A value that is only moved keeps its
// bits, and an operation that promises to give no NaN is left alone.
//
// `mark_nans` passes each result through an opaque marker. `sink_nans` keeps markers only where bits can be seen, as in
// a store, and `lower_nans` does that again and makes them code.
//
// Needs: `mark_nans` runs after variables have become values, and before inlining and `settle_arithmetic`.
// Guarantees: after `lower_nans`, no marker is left.
#include "compiler/ir/unit.h"
#include "compiler/library/signature.h"
#include "os/os.h"

#include <math.h>
#include <string.h>

static bool is_real(Value value) { return is_floating(element_type(LLVMTypeOf(value))); }

// Whether a built-in computes numbers from numbers. What it does with their bits on the way is its own affair.
static bool is_arithmetic_built_in(Value function) {
    static const char *const movers[] = {"*select", "shuffle*", "fabs", "copysign", "*signbit",  "nan",    "min",
                                         "max",     "fmin",     "fmax", "*clamp",   "convert_*", "*group*"};
    Signature signature;
    const char *name = name_of(function);
    if (!has_prefix(name, LIBRARY_PREFIX) || !demangle_builtin(name + strlen(LIBRARY_PREFIX), &signature)) return false;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_pointer(LLVMTypeOf(LLVMGetParam(function, i)))) return false;
    for (size_t i = 0; i < COUNT_OF(movers); i++)
        if (os_name_matches(signature.name, movers[i])) return false;
    return true;
}

static bool is_arithmetic_call(Value call) {
    static const char *const movers[] = {"llvm.fabs", "llvm.copysign", "llvm.minnum", "llvm.maxnum"};
    const char *callee = callee_name(call);
    for (size_t i = 0; i < COUNT_OF(movers); i++)
        if (is_intrinsic(callee, movers[i])) return false;
    if (has_prefix(callee, "llvm.") || is_primitive(call, PRIMITIVE_CANONICAL_NAN)) return true;
    if (primitive_of(call)) return !is_sub_group_call(call);
    return *callee && is_arithmetic_built_in(LLVMGetCalledValue(call));
}

// Whether it treats all NaNs alike.
static bool is_arithmetic(Value inst) {
    if (LLVMIsACallInst(inst)) return is_arithmetic_call(inst);
    LLVMOpcode opcode = opcode_of(inst);
    return LLVMIsABinaryOperator(inst) || opcode == LLVMFCmp || opcode == LLVMFPExt || opcode == LLVMFPTrunc ||
           opcode == LLVMFPToSI || opcode == LLVMFPToUI;
}

// Whether each element of its result is an element of an operand.
static bool is_choice(Value inst) {
    return is_real(inst) && (LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst) || LLVMIsAExtractElementInst(inst) ||
                             LLVMIsAInsertElementInst(inst) || LLVMIsAShuffleVectorInst(inst));
}

static bool changes_only_sign(Value inst) {
    return opcode_of(inst) == LLVMFNeg || is_intrinsic(callee_name(inst), "llvm.fabs");
}

static Value build_marker(const Ir *ir, Value value) {
    return build_pure_primitive(ir, PRIMITIVE_CANONICAL_NAN, LLVMTypeOf(value), value);
}

// ---- Marking ----

static void mark_result(const Ir *ir, Value inst) {
    Value marker = NULL;
    ValueList users = {0};
    EACH_USE(use, inst)
        if (!is_arithmetic(LLVMGetUser(use))) PUSH(ir->arena, users, LLVMGetUser(use));
    build_before(ir, LLVMGetNextInstruction(inst));
    for (unsigned u = 0; u < users.count; u++)
        for (int i = 0; i < LLVMGetNumOperands(users.items[u]); i++)
            if (operand(users.items[u], i) == inst)
                LLVMSetOperand(users.items[u], i, marker ? marker : (marker = build_marker(ir, inst)));
}

bool mark_nans(Unit *unit) {
    const Ir *ir = &unit->ir;
    ValueList functions = {0};
    Map seen = {0};
    PUSH(ir->arena, functions, unit->item);
    for (unsigned f = 0; f < functions.count; f++)
        EACH_INSTRUCTION(inst, functions.items[f]) {
            if (is_arithmetic(inst)) {
                if (is_real(inst) && !allows(inst, LLVMFastMathNoNaNs)) mark_result(ir, inst);
            } else if (*callee_name(inst) && !map_get(&seen, LLVMGetCalledValue(inst))) {
                map_put(ir->arena, &seen, LLVMGetCalledValue(inst), inst);
                PUSH(ir->arena, functions, LLVMGetCalledValue(inst));
            }
        }
    return true;
}

// ---- Sinking ----

typedef struct {
    const Ir *ir;
    Map observed; // the instructions whose operands' bits can be seen
    Map computed; // markers, and choices between markers and numbers
} Sinking;

static void find_observed(Sinking *s, Value function) {
    ValueList work = {0};
    EACH_INSTRUCTION(inst, function)
        if (!is_arithmetic(inst) && !is_choice(inst) && !changes_only_sign(inst)) PUSH(s->ir->arena, work, inst);
    while (work.count) {
        Value inst = work.items[--work.count];
        if (map_get(&s->observed, inst)) continue;
        map_put(s->ir->arena, &s->observed, inst, inst);
        for (int i = 0; i < LLVMGetNumOperands(inst); i++)
            if (is_choice(operand(inst, i)) || changes_only_sign(operand(inst, i)))
                PUSH(s->ir->arena, work, operand(inst, i));
    }
}

static bool is_never_nan(Value value) {
    LLVMBool inexact;
    if (!is_real(value) || LLVMIsUndef(value) || LLVMIsASIToFPInst(value) || LLVMIsAUIToFPInst(value)) return true;
    if (!LLVMIsAConstant(value) || LLVMIsAConstantExpr(value)) return false;
    if (!is_vector(LLVMTypeOf(value))) return !isnan(LLVMConstRealGetDouble(value, &inexact));
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(value)); i++)
        if (!is_never_nan(LLVMGetAggregateElement(value, i))) return false;
    return true;
}

static void push_choices_among_users(const Ir *ir, ValueList *work, Value value) {
    EACH_USE(use, value)
        if (is_choice(LLVMGetUser(use))) PUSH(ir->arena, *work, LLVMGetUser(use));
}

// Starts from all the choices that markers reach, and drops those that anything else reaches.
static ValueList find_computed(Sinking *s, const ValueList *markers) {
    Arena *arena = s->ir->arena;
    ValueList all = {0}, work = {0};
    for (unsigned i = 0; i < markers->count; i++) PUSH(arena, work, markers->items[i]);
    while (work.count) {
        Value value = work.items[--work.count];
        if (map_get(&s->computed, value)) continue;
        map_put(arena, &s->computed, value, value);
        PUSH(arena, all, value);
        push_choices_among_users(s->ir, &work, value);
    }
    for (unsigned i = 0; i < all.count; i++)
        if (is_choice(all.items[i])) PUSH(arena, work, all.items[i]);
    while (work.count) {
        Value choice = work.items[--work.count];
        for (int i = 0; i < LLVMGetNumOperands(choice) && map_get(&s->computed, choice); i++) {
            if (map_get(&s->computed, operand(choice, i)) || is_never_nan(operand(choice, i))) continue;
            map_put(arena, &s->computed, choice, NULL);
            push_choices_among_users(s->ir, &work, choice);
        }
    }
    return all;
}

// A phi that names a block twice must have one value for it.
static void mark_operands(const Ir *ir, Value user, Value value) {
    Map by_place = {0};
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        if (operand(user, i) != value) continue;
        Value place = LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i)) : user;
        build_before(ir, place);
        if (!map_get(&by_place, place)) map_put(ir->arena, &by_place, place, build_marker(ir, value));
        LLVMSetOperand(user, i, map_get(&by_place, place));
    }
}

static ValueList list_markers(const Ir *ir, Value function) {
    ValueList markers = {0};
    EACH_INSTRUCTION(inst, function)
        if (is_primitive(inst, PRIMITIVE_CANONICAL_NAN)) PUSH(ir->arena, markers, inst);
    return markers;
}

static void sink_markers(const Ir *ir, Value function) {
    Sinking s = {.ir = ir};
    ValueList markers = list_markers(ir, function);
    if (!markers.count) return;
    find_observed(&s, function);
    ValueList candidates = find_computed(&s, &markers);
    for (unsigned c = 0; c < candidates.count; c++) {
        Value value = candidates.items[c];
        ValueList users = {0};
        if (!map_get(&s.computed, value)) continue;
        EACH_USE(use, value)
            if (map_get(&s.observed, LLVMGetUser(use)) && !map_get(&s.computed, LLVMGetUser(use)))
                PUSH(ir->arena, users, LLVMGetUser(use));
        for (unsigned u = 0; u < users.count; u++) mark_operands(ir, users.items[u], value);
    }
    for (unsigned i = 0; i < markers.count; i++) replace(markers.items[i], operand(markers.items[i], 0));
}

bool sink_nans(Unit *unit) {
    sink_markers(&unit->ir, unit->item);
    return true;
}

bool find_nan_markers(Unit *unit) {
    unit->changed |= list_markers(&unit->ir, unit->item).count > 0;
    return true;
}

bool lower_nans(Unit *unit) {
    const Ir *ir = &unit->ir;
    sink_markers(ir, unit->item);
    EACH_INSTRUCTION(inst, unit->item) {
        if (!is_primitive(inst, PRIMITIVE_CANONICAL_NAN)) continue;
        build_before(ir, inst);
        replace(inst, build_canonical_nan(ir, operand(inst, 0)));
    }
    return true;
}
