// Variables, built-in ones included, and the names by which variables and functions are linked.
#include "compiler/spirv/reader.h"

#include "compiler/portable/lower.h"

#include <string.h>

typedef struct {
    SpvBuiltIn built_in;
    enum { DIMENSIONS, SIZE, COUNT, MASK } shape;
    const char *function;
} BuiltIn;

static const BuiltIn built_ins[] = {
    {SpvBuiltInGlobalInvocationId, DIMENSIONS, "get_global_id"},
    {SpvBuiltInGlobalSize, DIMENSIONS, "get_global_size"},
    {SpvBuiltInGlobalOffset, DIMENSIONS, "get_global_offset"},
    {SpvBuiltInLocalInvocationId, DIMENSIONS, "get_local_id"},
    {SpvBuiltInWorkgroupSize, DIMENSIONS, "get_local_size"},
    {SpvBuiltInEnqueuedWorkgroupSize, DIMENSIONS, "get_enqueued_local_size"},
    {SpvBuiltInWorkgroupId, DIMENSIONS, "get_group_id"},
    {SpvBuiltInNumWorkgroups, DIMENSIONS, "get_num_groups"},
    {SpvBuiltInGlobalLinearId, SIZE, "get_global_linear_id"},
    {SpvBuiltInLocalInvocationIndex, SIZE, "get_local_linear_id"},
    {SpvBuiltInWorkDim, COUNT, "get_work_dim"},
    {SpvBuiltInSubgroupSize, COUNT, "get_sub_group_size"},
    {SpvBuiltInSubgroupMaxSize, COUNT, "get_max_sub_group_size"},
    {SpvBuiltInNumSubgroups, COUNT, "get_num_sub_groups"},
    {SpvBuiltInNumEnqueuedSubgroups, COUNT, "get_enqueued_num_sub_groups"},
    {SpvBuiltInSubgroupId, COUNT, "get_sub_group_id"},
    {SpvBuiltInSubgroupLocalInvocationId, COUNT, "get_sub_group_local_id"},
    {SpvBuiltInSubgroupEqMask, MASK, "get_sub_group_eq_mask"},
    {SpvBuiltInSubgroupGeMask, MASK, "get_sub_group_ge_mask"},
    {SpvBuiltInSubgroupGtMask, MASK, "get_sub_group_gt_mask"},
    {SpvBuiltInSubgroupLeMask, MASK, "get_sub_group_le_mask"},
    {SpvBuiltInSubgroupLtMask, MASK, "get_sub_group_lt_mask"},
};

static const BuiltIn *find_built_in(Reader *r, const Id *variable) {
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (built_ins[i].built_in == variable->decorations.built_in) return &built_ins[i];
    spv_fail(r, "the built-in variable %u is not supported", variable->decorations.built_in);
}

static void declare_built_in(Reader *r, const SpvType *type) {
    static const unsigned lanes[] = {[DIMENSIONS] = 3, [SIZE] = 1, [COUNT] = 1, [MASK] = 4};
    REQUIRE(r, spv_scalar(type)->op == SpvOpTypeInt && spv_lanes(type) == lanes[find_built_in(r, r->result)->shape],
            "the built-in variable has the wrong type");
    spv_define(r, ID_BUILT_IN);
    r->result->value.type = r->type;
}

static LLVMValueRef call_built_in(Reader *r, const BuiltIn *built_in) {
    Call call = spv_begin_call(r, built_in->function);
    if (built_in->shape == MASK) return spv_finish_call(r, &call, LLVMVectorType(r->int32->llvm, 4));
    if (built_in->shape != DIMENSIONS)
        return spv_finish_call(r, &call, (built_in->shape == SIZE ? r->int64 : r->int32)->llvm);
    LLVMValueRef sizes[3];
    for (unsigned d = 0; d < COUNT_OF(sizes); d++) {
        Call one = call;
        spv_pass(r, &one, spv_pair(r->int32, spv_int32(r, d)), false);
        sizes[d] = spv_finish_call(r, &one, r->int64->llvm);
    }
    return spv_gather(r, sizes, COUNT_OF(sizes));
}

LLVMValueRef spv_load_built_in(Reader *r, const Id *variable) {
    LLVMValueRef value = call_built_in(r, find_built_in(r, variable));
    return LLVMBuildIntCast2(r->builder, value, variable->value.type->element->llvm, false, "");
}

// Any use but a plain load sees a private copy, made on entry to the function.
SpvValue spv_built_in_address(Reader *r, const Id *variable) {
    REQUIRE(r, r->function, "the address of a built-in variable is not a constant");
    const SpvType *type = variable->value.type;
    LLVMValueRef address = map_get(&r->function->built_ins, variable);
    if (address) return spv_pair(type, address);
    LLVMBuilderRef builder = r->builder;
    LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
    LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(builder);
    LLVMPositionBuilderBefore(builder, r->function->prologue_end);
    LLVMValueRef copy = spv_private_variable(r, type->element->llvm);
    LLVMBuildStore(builder, spv_load_built_in(r, variable), copy);
    address = LLVMBuildPointerCast(builder, copy, type->llvm, "");
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMSetCurrentDebugLocation2(builder, location);
    map_put(&r->arena, &r->function->built_ins, variable, address);
    return spv_pair(type, address);
}

// LLVM gives a meaning to names with this prefix.
static bool is_reserved(const char *name) { return !strncmp(name, "llvm.", strlen("llvm.")); }

void spv_require_free_symbol(Reader *r, const char *name) {
    REQUIRE(r, *name && !is_reserved(name), "\"%.200s\" cannot be the name of a symbol", name);
    REQUIRE(r, !LLVMGetNamedFunction(r->module, name) && !LLVMGetNamedGlobal(r->module, name),
            "the name \"%.200s\" is used twice", name);
}

void spv_link_symbol(Reader *r, Id *id, LLVMValueRef global, bool is_defined) {
    const char *name = id->decorations.link_name;
    bool is_imported = name && id->decorations.linkage == SpvLinkageTypeImport;
    REQUIRE(r, is_defined || is_imported, "it is neither defined nor imported");
    if (!name) {
        LLVMSetLinkage(global, LLVMInternalLinkage);
        id->value.llvm = global;
        PUSH(&r->arena, r->private_symbols, id);
        return;
    }
    spv_require_free_symbol(r, name);
    REQUIRE(r, !is_runtime_call(name), "\"%s\" cannot be imported or exported", name);
    rename_value(global, name);
    if (id->decorations.linkage == SpvLinkageTypeLinkOnceODR) LLVMSetLinkage(global, LLVMWeakODRLinkage);
}

// This comes last, so that these names give way to those of kernels and built-ins.
void spv_name_private_symbols(Reader *r) {
    for (uint32_t i = 0; i < r->private_symbols.count; i++) {
        const Id *id = r->private_symbols.items[i];
        const char *name = id->name && *id->name && !is_reserved(id->name) ? id->name : "unnamed";
        rename_value(id->value.llvm, name);
    }
}

static LLVMValueRef add_global(Reader *r, const SpvType *type, LLVMValueRef initial) {
    const Decorations *decorations = &r->result->decorations;
    unsigned space = spv_space(r->type) == SPACE_GENERIC ? SPACE_GLOBAL : spv_space(r->type);
    bool is_imported = decorations->link_name && decorations->linkage == SpvLinkageTypeImport && !initial;
    bool is_constant = space == SPACE_CONSTANT || (space != SPACE_LOCAL && decorations->flags & DECORATED_CONSTANT);
    REQUIRE(r, space != SPACE_PRIVATE || is_constant, "a variable outside a function cannot have this storage class");
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(r->module, type->llvm, "", space);
    LLVMSetGlobalConstant(global, is_constant);
    if (space == SPACE_LOCAL) initial = LLVMGetUndef(type->llvm);
    if (!is_imported) LLVMSetInitializer(global, initial ? initial : LLVMConstNull(type->llvm));
    spv_link_symbol(r, r->result, global, !is_imported);
    return global;
}

static LLVMValueRef add_private(Reader *r, const SpvType *type, LLVMValueRef initial) {
    REQUIRE(r, spv_space(r->type) == SPACE_PRIVATE, "a variable in a function must have the storage class Function");
    LLVMValueRef variable = spv_private_variable(r, type->llvm);
    if (initial) LLVMBuildStore(r->builder, initial, variable);
    return variable;
}

HANDLER(spv_read_variable) {
    const SpvType *type = spv_sized(r, spv_pointee(r, r->type));
    if (r->result->decorations.flags & DECORATED_BUILT_IN) {
        declare_built_in(r, type);
        return NULL;
    }
    spv_word(r); // the storage class, which the type has too
    LLVMValueRef initial = spv_more(r) ? spv_typed(r, type) : NULL;
    LLVMValueRef variable = r->block ? add_private(r, type, initial) : add_global(r, type, initial);
    LLVMSetAlignment(variable, spv_aligned(r, type, r->result->decorations.alignment));
    return r->block ? variable : LLVMConstPointerCast(variable, r->type->llvm);
}
