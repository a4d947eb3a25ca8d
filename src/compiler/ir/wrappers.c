// A subroutine's result, and its arguments other than scalars and pointers, go through a record in private memory. So
// they are laid out for a gang like any other variable, whether or not vector types are split.
#include "compiler/ir/item.h"
#include "compiler/ir/subroutines.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
    Type result, record; // the record is NULL if it would be empty; the result is its last field
    unsigned field_count;
    Value function;
} Wrapper;

static bool is_in_record(Value value) { return !is_element(LLVMTypeOf(value)); }

// Vectors of flags cannot be stored.
static Type field_type(const Ir *ir, Type type) {
    if (!is_kind(type, LLVMStructTypeKind)) return type == ir->i1 ? ir->i32 : type;
    unsigned count = LLVMCountStructElementTypes(type);
    Type *fields = NEW(ir->arena, Type, count);
    for (unsigned i = 0; i < count; i++) fields[i] = field_type(ir, LLVMStructGetTypeAtIndex(type, i));
    return LLVMStructTypeInContext(ir->context, fields, count, false);
}

// LLVM would not split a struct that has padding.
static void store_field(const Ir *ir, Value value, Value address) {
    Type type = LLVMTypeOf(value), stored = field_type(ir, type);
    if (!is_kind(type, LLVMStructTypeKind)) {
        LLVMBuildStore(ir->builder, LLVMBuildZExtOrBitCast(ir->builder, value, stored, ""), address);
        return;
    }
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        store_field(ir, LLVMBuildExtractValue(ir->builder, value, i, ""),
                    LLVMBuildStructGEP2(ir->builder, stored, address, i, ""));
}

static Value load_field(const Ir *ir, Type type, Value address) {
    Type stored = field_type(ir, type);
    if (!is_kind(type, LLVMStructTypeKind))
        return LLVMBuildTruncOrBitCast(ir->builder, LLVMBuildLoad2(ir->builder, stored, address, ""), type, "");
    Value value = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        Value field =
            load_field(ir, LLVMStructGetTypeAtIndex(type, i), LLVMBuildStructGEP2(ir->builder, stored, address, i, ""));
        value = LLVMBuildInsertValue(ir->builder, value, field, i, "");
    }
    return value;
}

static Value field_address(const Ir *ir, const Wrapper *w, Value record, unsigned field) {
    return LLVMBuildStructGEP2(ir->builder, w->record, record, field, "");
}

static Wrapper declare_wrapper(const Unit *unit, Value function) {
    const Ir *ir = &unit->ir;
    unsigned own = LLVMCountParams(function), count = PARAM_ROOTS;
    Type *params = NEW(ir->arena, Type, PARAM_ROOTS + own + 1), *fields = NEW(ir->arena, Type, own + 1);
    Wrapper w = {.result = LLVMGetReturnType(LLVMGlobalGetValueType(function))};
    for (unsigned i = 0; i < PARAM_ROOTS; i++) params[i] = LLVMTypeOf(item_param(unit, i));
    for (unsigned i = 0; i < own; i++)
        if (is_in_record(LLVMGetParam(function, i)))
            fields[w.field_count++] = field_type(ir, LLVMTypeOf(LLVMGetParam(function, i)));
        else
            params[count++] = LLVMTypeOf(LLVMGetParam(function, i));
    if (w.result != ir->none) fields[w.field_count++] = field_type(ir, w.result);
    if (w.field_count) {
        w.record = LLVMStructTypeInContext(ir->context, fields, w.field_count, false);
        params[count++] = ir->pointer;
    }
    const char *name = arena_printf(ir->arena, "%s.call", name_of(function));
    w.function = LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->none, params, count, false));
    LLVMSetLinkage(w.function, LLVMInternalLinkage);
    set_target_attributes(unit, w.function);
    set_mark(w.function, SUBROUTINE_MARK);
    return w;
}

static void define_wrapper(const Ir *ir, const Wrapper *w, Value function) {

    Value *args = NEW(ir->arena, Value, LLVMCountParams(function)), record = LLVMGetLastParam(w->function);
    start_function(ir, w->function);
    for (unsigned i = 0, param = PARAM_ROOTS, field = 0; i < LLVMCountParams(function); i++) {
        Value original = LLVMGetParam(function, i);
        args[i] = is_in_record(original) ? load_field(ir, LLVMTypeOf(original), field_address(ir, w, record, field++))
                                         : LLVMGetParam(w->function, param++);
    }
    Value result = build_call(ir, function, args, LLVMCountParams(function));
    if (w->result != ir->none) store_field(ir, result, field_address(ir, w, record, w->field_count - 1));
    LLVMBuildRetVoid(ir->builder);
    // The inlined instructions keep their locations, which are in the function's scope.
    if (LLVMGetSubprogram(function)) LLVMSetSubprogram(w->function, LLVMGetSubprogram(function));
}

// All the calls that one function makes share a record.
static void redirect(const Ir *ir, const Wrapper *w, Map *records, Value site) {
    unsigned count = 0, field = 0;
    Value *args = NEW(ir->arena, Value, LLVMCountParams(w->function)), record = map_get(records, function_of(site));
    build_before(ir, site);
    if (w->record && !record) map_put(ir->arena, records, function_of(site), record = build_variable(ir, w->record));
    for (; count < PARAM_ROOTS; count++) args[count] = LLVMGetPoison(LLVMTypeOf(LLVMGetParam(w->function, count)));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(site); i++)
        if (is_in_record(operand(site, i)))
            store_field(ir, operand(site, i), field_address(ir, w, record, field++));
        else
            args[count++] = operand(site, i);
    if (record) args[count++] = record;
    build_call(ir, w->function, args, count);
    if (w->result != ir->none)
        LLVMReplaceAllUsesWith(site, load_field(ir, w->result, field_address(ir, w, record, field)));
    LLVMInstructionEraseFromParent(site);
}

Value make_subroutine(const Unit *unit, Value function, ValueList sites) {
    Wrapper w = declare_wrapper(unit, function);
    Map records = {0};
    for (unsigned i = 0; i < sites.count; i++) redirect(&unit->ir, &w, &records, sites.items[i]);
    define_wrapper(&unit->ir, &w, function);
    return w.function;
}
