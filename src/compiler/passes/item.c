// Builds the item function: it reads the kernel's arguments from the argument block and has the kernel inlined.
// Buffers and local memory become parameters, which is how LLVM learns that they do not overlap.
//
// Needs: an isolated kernel. Nothing that is written is reached both through a distinct root and in another way.
// Guarantees: FORM_INLINED, or a refusal. A barrier reads and writes every root.
#include "compiler/analysis/pointers.h"
#include "compiler/backend/backend.h"
#include "compiler/passes/passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { GROUP_MEMORY_EXTRA = 64 };

static bool is_local_variable(Value value) {
    return LLVMIsAGlobalVariable(value) && LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SPACE_LOCAL;
}

static bool is_root_argument(const ArgInfo *arg) {
    return arg->kind == ARG_GLOBAL || arg->kind == ARG_CONSTANT || arg->kind == ARG_LOCAL;
}

// With the padding that follows it, or 0.
static uint64_t known_local_bytes(const Unit *unit, const ArgInfo *arg) {
    const Variant *variant = &unit->request->variant;
    LocalArgument local = {0};
    if (variant->known && !memchr(variant->known + arg->offset, 0, sizeof local))
        memcpy(&local, variant->values + arg->offset, sizeof local);
    return round_up(local.size, MAX_ARGUMENT_ALIGNMENT);
}

// In this order: arguments, local variables, and the library's group memory.
static void list_roots(Unit *unit) {
    const KernelInfo *kernel = unit->request->kernel;
    Arena *arena = unit->ir.arena;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        const ArgInfo *arg = &kernel->args[i];
        uint64_t bit = i < 64 ? UINT64_C(1) << i : 0;
        if (arg->kind == ARG_LOCAL)
            PUSH(arena, unit->roots,
                 (Root){.kind = ROOT_LOCAL_ARGUMENT,
                        .offset = arg->offset,
                        .bytes = known_local_bytes(unit, arg),
                        .distinct = true});
        else if (is_root_argument(arg))
            PUSH(arena, unit->roots,
                 (Root){.kind = ROOT_BUFFER,
                        .offset = arg->offset,
                        .distinct = unit->key->distinct_args & bit,
                        .bytes = i < SIZED_ARGUMENTS ? unit->key->buffer_bytes[i] : 0,
                        .large = unit->key->large_args & bit,
                        .argument = i});
    }
    EACH_GLOBAL(global, unit->ir.module) {
        if (!is_local_variable(global)) continue;
        uint64_t bytes = LLVMABISizeOfType(unit->ir.data_layout, LLVMGlobalGetValueType(global));
        PUSH(arena, unit->roots,
             (Root){.kind = ROOT_LOCAL_VARIABLE,
                    .offset = reserve_local(unit, bytes, LLVMGetAlignment(global)),
                    .bytes = bytes,
                    .distinct = true});
    }
    if (LLVMGetNamedFunction(unit->ir.module, "__weft_group_memory"))
        PUSH(arena, unit->roots,
             (Root){.kind = ROOT_GROUP_MEMORY,
                    .offset = reserve_local(unit, 8 * MAX_GROUP_SIZE + GROUP_MEMORY_EXTRA, 0),
                    .distinct = true});
}

static void declare_item(Unit *unit) {
    const Ir *ir = &unit->ir;
    unsigned count = PARAM_ROOTS + unit->roots.count;
    Type *types = NEW(ir->arena, Type, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = i < PARAM_GROUP || i >= PARAM_ROOTS ? ir->pointer : i < PARAM_COORD ? ir->i64 : ir->i32;
    unit->item = LLVMAddFunction(ir->module, "weft.item", LLVMFunctionType(ir->none, types, count, false));
    describe_parameters(unit, unit->item);
}

void describe_parameters(const Unit *unit, Value function) {
    const Ir *ir = &unit->ir;
    const uint64_t sizes[] = {[PARAM_LAUNCH] = sizeof(Launch), [PARAM_ARGS] = unit->request->kernel->block_size};
    set_target_attributes(unit, function);
    for (unsigned i = PARAM_LAUNCH; i <= PARAM_ARGS; i++) {
        add_attribute(ir, function, i + 1, "noalias", 0);
        add_attribute(ir, function, i + 1, "readonly", 0);
        add_attribute(ir, function, i + 1, "align", sizeof(uint64_t));
        if (sizes[i]) add_attribute(ir, function, i + 1, "dereferenceable", sizes[i]);
    }
    add_attribute(ir, function, PARAM_PRIVATE + 1, "noalias", 0);
    for (unsigned i = 0; i < unit->roots.count; i++)
        if (unit->roots.items[i].distinct) add_attribute(ir, function, PARAM_ROOTS + i + 1, "noalias", 0);
}

static Value read_argument(const Unit *unit, const ArgInfo *arg, Type type) {
    const Ir *ir = &unit->ir;
    Value address = build_offset(ir, item_param(unit, PARAM_ARGS), constant_int(ir->i64, arg->offset));
    if (arg->kind == ARG_IMAGE || (arg->kind == ARG_STRUCT && is_pointer(type)))
        return LLVMBuildPointerCast(ir->builder, address, type, "");
    Value value = LLVMBuildLoad2(ir->builder, arg->kind == ARG_SAMPLER ? ir->i32 : type, address, "");
    LLVMSetAlignment(value, 1);
    return LLVMTypeOf(value) == type ? value : LLVMBuildIntToPtr(ir->builder, value, type, "");
}

static void call_kernel(Unit *unit, Value kernel) {
    const Ir *ir = &unit->ir;
    const KernelInfo *info = unit->request->kernel;
    Value *args = NEW(ir->arena, Value, info->arg_count);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, unit->item, ""));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (unsigned i = 0, root = PARAM_ROOTS; i < info->arg_count; i++) {
        Type type = LLVMTypeOf(LLVMGetParam(kernel, i));
        args[i] = is_root_argument(&info->args[i])
                      ? LLVMBuildPointerCast(ir->builder, item_param(unit, root++), type, "")
                      : read_argument(unit, &info->args[i], type);
    }
    build_call(ir, kernel, args, info->arg_count);
    LLVMBuildRetVoid(ir->builder);
    // The inlined instructions keep their locations, which are in the kernel's scope.
    if (LLVMGetSubprogram(kernel)) LLVMSetSubprogram(unit->item, LLVMGetSubprogram(kernel));
    LLVMSetLinkage(kernel, LLVMInternalLinkage);
}

// Builds a constant again as instructions if it mentions a local variable.
static Value without_local_variables(const Unit *unit, const Map *roots, Value value) {
    const Ir *ir = &unit->ir;
    if (is_local_variable(value))
        return LLVMBuildPointerCast(ir->builder, map_get(roots, value), LLVMTypeOf(value), "");
    bool aggregate = LLVMIsAConstantVector(value) || LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value);
    if (!LLVMIsAConstantExpr(value) && !aggregate) return value;
    unsigned count = (unsigned)LLVMGetNumOperands(value);
    Value *in = NEW(ir->arena, Value, count);
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        in[i] = without_local_variables(unit, roots, operand(value, i));
        changed |= in[i] != operand(value, i);
    }
    if (!changed) return value;
    if (aggregate) {
        Value result = LLVMGetPoison(LLVMTypeOf(value));
        for (unsigned i = 0; i < count; i++)
            result = LLVMIsAConstantVector(value)
                         ? LLVMBuildInsertElement(ir->builder, result, in[i], constant_int(ir->i32, i), "")
                         : LLVMBuildInsertValue(ir->builder, result, in[i], i, "");
        return result;
    }
    if (opcode_of(value) == LLVMGetElementPtr)
        return LLVMBuildGEP2(ir->builder, LLVMGetGEPSourceElementType(value), in[0], in + 1, count - 1, "");
    return count == 1 ? LLVMBuildCast(ir->builder, opcode_of(value), in[0], LLVMTypeOf(value), "")
                      : LLVMBuildBinOp(ir->builder, opcode_of(value), in[0], in[1], "");
}

// A barrier takes every root, so that LLVM sees it read and write them all.
static void replace_barrier(Unit *unit, Value call) {
    const Ir *ir = &unit->ir;
    Value *roots = NEW(ir->arena, Value, unit->roots.count);
    for (unsigned i = 0; i < unit->roots.count; i++) roots[i] = item_param(unit, PARAM_ROOTS + i);
    build_before(ir, call);
    Value barrier = LLVMGetCalledValue(build_named_call(ir, BARRIER_FUNCTION, ir->none, roots, unit->roots.count));
    add_attribute(ir, barrier, LLVMAttributeFunctionIndex, "convergent", 0);
    add_attribute(ir, barrier, LLVMAttributeFunctionIndex, "willreturn", 0);
    LLVMInstructionEraseFromParent(call);
}

static bool bind_instruction(Unit *unit, const Map *roots, Value inst) {
    const Ir *ir = &unit->ir;
    for (int i = 0; roots->count && i < LLVMGetNumOperands(inst); i++) {
        if (!LLVMIsAConstant(operand(inst, i))) continue;
        build_before(ir, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(unit->item)));
        if (LLVMGetInstructionParent(inst) == LLVMGetEntryBasicBlock(unit->item)) build_before(ir, inst);
        LLVMSetOperand(inst, i, without_local_variables(unit, roots, operand(inst, i)));
    }
    if (!LLVMIsACallInst(inst)) return true;
    Value callee = LLVMGetCalledValue(inst);
    if (!LLVMIsAFunction(callee)) return refuse(unit, "calls through pointers and inline assembly are not supported");
    if (has_attribute(callee, LLVMAttributeFunctionIndex, "alwaysinline") && !LLVMIsDeclaration(callee))
        return refuse(unit, "'%s' is recursive, or is called with the wrong types", name_of(callee));
    if (strcmp(name_of(callee), "__weft_barrier") == 0) {
        replace_barrier(unit, inst);
    } else if (strcmp(name_of(callee), "__weft_group_memory") == 0) {
        build_before(ir, inst);
        Value memory = item_param(unit, PARAM_ROOTS + unit->roots.count - 1);
        replace(inst, LLVMBuildPointerCast(ir->builder, memory, LLVMTypeOf(inst), ""));
    }
    return true;
}

bool build_item(Unit *unit) {
    Value kernel = unit->item;
    list_roots(unit);
    declare_item(unit);
    call_kernel(unit, kernel);

    Map roots = {0};
    unsigned next = 0;
    while (next < unit->roots.count && unit->roots.items[next].kind < ROOT_LOCAL_VARIABLE) next++;
    EACH_GLOBAL(global, unit->ir.module)
        if (is_local_variable(global)) map_put(unit->ir.arena, &roots, global, item_param(unit, PARAM_ROOTS + next++));

    if (!inline_calls(unit)) return false;
    EACH_INSTRUCTION(inst, unit->item)
        if (!bind_instruction(unit, &roots, inst)) return false;
    relax_volatile_variables(unit);
    if (!run_stock_passes(unit, unit->item, "sroa,instsimplify")) return false;
    // Nothing about the launch is known yet, so all variants get the same answers.
    EACH_INSTRUCTION(inst, unit->item) {
        if (strcmp(callee_name(inst), "__weft_is_literal") == 0)
            replace(inst, constant_int(unit->ir.i32, LLVMIsAConstantFP(operand(inst, 0)) != NULL));
    }
    return true;
}

Value known_argument(const Unit *unit, Value load) {
    const Ir *ir = &unit->ir;
    const Variant *variant = &unit->request->variant;
    Type type = LLVMTypeOf(load);
    Address address = split_address(ir, operand(load, 0));
    if (address.base != item_param(unit, PARAM_ARGS) || address.terms.count || !variant->known) return NULL;
    if (!is_integer(element_type(type)) && !is_floating(element_type(type))) return NULL;
    uint64_t size = size_of(ir, type), words[MAX_ARGUMENT_ALIGNMENT / sizeof(uint64_t)] = {0};
    if (address.constant < 0 || size > sizeof words || address.constant + size > unit->request->kernel->block_size)
        return NULL;
    if (memchr(variant->known + address.constant, 0, size)) return NULL;
    memcpy(words, variant->values + address.constant, size);
    Type bits = integer_for(ir, type);
    return LLVMConstBitCast(LLVMConstIntOfArbitraryPrecision(bits, (unsigned)(size + 7) / 8, words), type);
}

bool fold_known_arguments(Unit *unit) {
    EACH_INSTRUCTION(inst, unit->item) {
        Value known = LLVMIsALoadInst(inst) ? known_argument(unit, inst) : NULL;
        if (known) replace(inst, known);
    }
    return run_stock_passes(unit, unit->item, "sccp,simplifycfg,early-cse");
}
