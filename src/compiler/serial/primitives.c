// Turns the library's primitives, in every function, into reads of the running WorkItem and calls of the runtime.
#include "compiler/backend/backend.h"
#include "compiler/serial/serial.h"
#include "compiler/vectoriser/emitter.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// Serial code keeps its private memory on the stack, which leaves this parameter free.
enum { PARAM_WORK_ITEM = PARAM_PRIVATE };

static const struct {
    const char *name;
    bool is_in_launch;
    size_t offset;
} queries[] = {
    {"__weft_global_id", false, offsetof(WorkItem, ids.global_id)},
    {"__weft_local_id", false, offsetof(WorkItem, ids.local_id)},
    {"__weft_group_id", false, offsetof(WorkItem, ids.group_id)},
    {"__weft_local_linear_id", false, offsetof(WorkItem, linear_id)},
    {"__weft_work_dim", true, offsetof(Launch, work_dim)},
    {"__weft_global_size", true, offsetof(Launch, global_size)},
    {"__weft_global_offset", true, offsetof(Launch, global_offset)},
    {"__weft_local_size", true, offsetof(Launch, local_size)},
    {"__weft_enqueued_local_size", true, offsetof(Launch, enqueued_local_size)},
    {"__weft_group_count", true, offsetof(Launch, group_count)},
    {"__weft_host", true, offsetof(Launch, host)},
};

static Value moved(const Ir *ir, Value pointer, uint64_t offset) {
    return build_offset(ir, pointer, constant_int(ir->i64, (int64_t)offset));
}

static Value field(const Ir *ir, Value record, size_t offset, Type type) {
    return LLVMBuildLoad2(ir->builder, type, moved(ir, record, offset), "");
}

Value running_item(const Ir *ir) { return build_named_call(ir, "__weft_host_item", ir->pointer, NULL, 0); }

Value build_barrier(const Ir *ir, Value site) {
    return build_named_call(ir, "__weft_host_barrier", ir->none, (Value[]){running_item(ir), site}, 2);
}

static Value as_word(const Ir *ir, Value value) {
    Type bits = LLVMIntTypeInContext(ir->context, 8 * (unsigned)size_of(ir, LLVMTypeOf(value)));
    return LLVMBuildZExtOrBitCast(ir->builder, LLVMBuildBitCast(ir->builder, value, bits, ""), ir->i64, "");
}

static Value from_word(const Ir *ir, Value word, Type type) {
    if (is_pointer(type)) return LLVMBuildIntToPtr(ir->builder, word, type, "");
    Type bits = LLVMIntTypeInContext(ir->context, 8 * (unsigned)size_of(ir, type));
    return LLVMBuildBitCast(ir->builder, LLVMBuildTruncOrBitCast(ir->builder, word, bits, ""), type, "");
}

static Value word_operand(const Ir *ir, Value call, unsigned index) {
    return index < LLVMGetNumArgOperands(call) ? as_word(ir, operand(call, index)) : constant_int(ir->i64, 0);
}

static Value lower_query(const Ir *ir, Value call) {
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (strcmp(callee_name(call), queries[i].name) != 0) continue;
        Value record = running_item(ir), dimension = word_operand(ir, call, 0);
        if (queries[i].is_in_launch) record = field(ir, record, offsetof(WorkItem, launch), ir->pointer);
        // LLVM may have merged several calls into one, and only afterwards choose between it and a default.
        dimension = LLVMBuildURem(ir->builder, dimension, constant_int(ir->i64, 3), "");
        record = LLVMBuildGEP2(ir->builder, ir->i64, record, &dimension, 1, "");
        return from_word(ir, field(ir, record, queries[i].offset, ir->i64), LLVMTypeOf(call));
    }
    return NULL;
}

static Value lower_collective(const Ir *ir, Value call) {
    Type type = LLVMTypeOf(operand(call, 0));
    int64_t bits = 8 * (int64_t)size_of(ir, type);
    Value args[] = {constant_int(ir->i64, collective_of(call)), word_operand(ir, call, 0),
                    constant_int(ir->i64, is_floating(type) ? -bits : bits), word_operand(ir, call, 1),
                    word_operand(ir, call, 2)};
    return from_word(ir, build_named_call(ir, "__weft_host_collective", ir->i64, args, COUNT_OF(args)),
                     LLVMTypeOf(call));
}

// For a debugger, local variables stay variables of the module, of which the runtime knows nothing.
static Value lower_address_space(const Ir *ir, Value address) {
    LLVMBuilderRef b = ir->builder;
    Value space = build_named_call(ir, "__weft_host_address_space", ir->i32, &address, 1);
    EACH_GLOBAL(global, ir->module) {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != SPACE_LOCAL) continue;
        Value offset = LLVMBuildSub(b, address, LLVMBuildPtrToInt(b, global, ir->i64, ""), "");
        Value size = constant_int(ir->i64, (int64_t)size_of(ir, LLVMGlobalGetValueType(global)));
        space = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULE, offset, size, ""), constant_int(ir->i32, SPACE_LOCAL),
                                space, "");
    }
    return space;
}

static Value root_address(const Ir *ir, Value item, const Root *root) {
    if (root->kind > ROOT_LOCAL_ARGUMENT)
        return moved(ir, field(ir, item, offsetof(WorkItem, scratch), ir->pointer), root->offset);
    Value args = field(ir, item, offsetof(WorkItem, args), ir->pointer);
    if (root->kind == ROOT_BUFFER) return field(ir, args, root->offset, ir->pointer);
    Value offset = as_word(ir, field(ir, args, root->offset + offsetof(LocalArgument, offset), ir->i32));
    return build_offset(ir, field(ir, item, offsetof(WorkItem, local), ir->pointer), offset);
}

static Value lower_call(Unit *unit, Value call) {
    const Ir *ir = &unit->ir;
    const char *name = callee_name(call);
    if (collective_of(call) != COLLECTIVE_REJOIN) return lower_collective(ir, call);
    if (strcmp(name, "__weft_sub_group_size") == 0) return constant_int(ir->i32, unit->request->kernel->sub_group_size);
    if (strcmp(name, "__weft_is_literal") == 0) return constant_int(ir->i32, 0);
    if (strcmp(name, "__weft_address_space") == 0) return lower_address_space(ir, operand(call, 0));
    if (strcmp(name, "__weft_barrier") == 0) return build_barrier(ir, LLVMConstNull(ir->pointer));
    if (strcmp(name, "__weft_group_memory") == 0) {
        Value memory = root_address(ir, running_item(ir), &unit->roots.items[unit->roots.count - 1]);
        return LLVMBuildPointerCast(ir->builder, memory, LLVMTypeOf(call), "");
    }
    Value in[2] = {0}, query = lower_query(ir, call);
    for (unsigned i = 0; i < COUNT_OF(in) && i < LLVMGetNumArgOperands(call); i++) in[i] = operand(call, i);
    return query ? query : build_target_operation(unit, name, in);
}

static void lower_instruction(Unit *unit, Value inst) {
    if (!has_prefix(callee_name(inst), "__weft_")) return;
    build_before(&unit->ir, inst);
    Value lowered = lower_call(unit, inst);
    if (lowered) replace(inst, lowered);
}

bool lower_primitives(Unit *unit) {
    // Branches for other instruction levels go first.
    if (!run_stock_passes(unit, NULL, "function(instsimplify,simplifycfg),globaldce")) return false;
    EACH_FUNCTION(function, unit->ir.module)
        EACH_INSTRUCTION(inst, function) lower_instruction(unit, inst);
    return true;
}

bool build_serial_entry(Unit *unit) {
    const Ir *ir = &unit->ir;
    Type pointer = ir->pointer;
    Value entry = LLVMAddFunction(ir->module, KERNEL_ENTRY_SYMBOL, LLVMFunctionType(ir->none, &pointer, 1, false));
    Value item = LLVMGetParam(entry, 0), *args = NEW(ir->arena, Value, LLVMCountParams(unit->item));
    set_target_attributes(unit, entry);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, entry, ""));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (unsigned i = 0; i < LLVMCountParams(unit->item); i++) {
        Value param = item_param(unit, i);
        const Root *root = root_of_param(unit, param);
        // Other work-items run while this one waits.
        if (root) remove_attribute(unit->item, i + 1, "noalias");
        args[i] = root                   ? root_address(ir, item, root)
                  : i == PARAM_LAUNCH    ? field(ir, item, offsetof(WorkItem, launch), pointer)
                  : i == PARAM_WORK_ITEM ? item
                  : i == PARAM_ARGS      ? field(ir, item, offsetof(WorkItem, args), pointer)
                                         : LLVMConstNull(LLVMTypeOf(param));
    }
    build_call(ir, unit->item, args, LLVMCountParams(unit->item));
    LLVMBuildRetVoid(ir->builder);
    LLVMSetLinkage(unit->item, LLVMInternalLinkage);
    remove_attribute(unit->item, PARAM_WORK_ITEM + 1, "noalias");
    EACH_INSTRUCTION(inst, unit->item)
        if (strcmp(callee_name(inst), "__weft_host_item") == 0) replace(inst, item_param(unit, PARAM_WORK_ITEM));
    unit->run = unit->item;

    CodeInfo *info = &unit->code->info;
    info->lanes = info->parts = info->tile[0] = info->tile[1] = info->tile[2] = 1;
    info->observes_groups = true;
    info->length = LENGTH_UNKNOWN;
    info->linear = LLVMGetNamedFunction(ir->module, "__weft_host_barrier") ||
                   LLVMGetNamedFunction(ir->module, "__weft_host_collective");
    info->scratch_fixed = unit->local_bytes;
    return run_stock_passes(unit, unit->item, "early-cse");
}
