// Builds the item function: it reads the kernel's arguments from the argument block and calls the kernel.
// Buffers and local memory become parameters, which is how LLVM learns that they do not overlap.
//
// Needs: an isolated kernel. Nothing that is written is reached both through a distinct root and in another way.
// Guarantees: `item` and `roots` are set.
#include "compiler/ir/item.h"
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { GROUP_MEMORY_EXTRA = 64 };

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
    if (LLVMGetNamedFunction(unit->ir.module, primitive_name(PRIMITIVE_GROUP_MEMORY)))
        PUSH(arena, unit->roots,
             (Root){.kind = ROOT_GROUP_MEMORY,
                    .offset = reserve_local(unit, 8 * MAX_GROUP_SIZE + GROUP_MEMORY_EXTRA, 0),
                    .distinct = true});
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
    start_function(ir, unit->item);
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

bool build_item(Unit *unit) {
    Value kernel = unit->item;
    list_roots(unit);
    declare_item(unit);
    call_kernel(unit, kernel);
    return true;
}
