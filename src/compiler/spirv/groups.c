// Collective operations of work-groups and sub-groups.
#include "compiler/spirv/reader.h"

static const char work_group[] = "work_group", sub_group[] = "sub_group";

const char *spv_scope_name(Reader *r) {
    uint64_t scope = spv_constant(r);
    REQUIRE(r, scope == SpvScopeWorkgroup || scope == SpvScopeSubgroup, "the scope must be Workgroup or Subgroup");
    return scope == SpvScopeWorkgroup ? work_group : sub_group;
}

static void read_scope(Reader *r, const char *needed) {
    REQUIRE(r, spv_scope_name(r) == needed, "the scope must be %s", needed == sub_group ? "Subgroup" : "Workgroup");
}

static LLVMValueRef call_in_scope(Reader *r, const char *scope, const char *name, const char *pattern) {
    return spv_call_pattern(r, arena_printf(&r->arena, "%s_%s", scope, name), pattern);
}

static HANDLER(read_uniform) { return call_in_scope(r, spv_scope_name(r), operation->name, operation->pattern); }

static HANDLER(read_non_uniform) {
    read_scope(r, sub_group);
    return call_in_scope(r, sub_group, operation->name, operation->pattern);
}

static HANDLER(read_broadcast) {
    if (spv_scope_name(r) == sub_group) return spv_call_pattern(r, "sub_group_broadcast", "T:gj");
    SpvValue value = spv_value(r), place = spv_lanes_of(r, SpvOpTypeInt);
    REQUIRE(r, spv_scalar(value.type)->bits && spv_lanes(place.type) <= 3, "an operand has the wrong type");
    LLVMValueRef lanes[MAX_LANES];
    const SpvType *scalar = spv_scalar(value.type), *passed = scalar->op == SpvOpTypeBool ? r->int32 : scalar;
    for (unsigned i = 0; i < spv_lanes(value.type); i++) {
        Call call = spv_begin_call(r, "work_group_broadcast");
        spv_pass(r, &call,
                 spv_pair(passed, LLVMBuildZExtOrBitCast(r->builder, spv_lane(r, value, i), passed->llvm, "")), false);
        for (unsigned d = 0; d < spv_lanes(place.type); d++) {
            LLVMValueRef id = LLVMBuildZExtOrBitCast(r->builder, spv_lane(r, place, d), r->int64->llvm, "");
            spv_pass(r, &call, spv_pair(r->int64, id), false);
        }
        lanes[i] = LLVMBuildTruncOrBitCast(r->builder, spv_finish_call(r, &call, passed->llvm), scalar->llvm, "");
    }
    return spv_gather(r, lanes, spv_lanes(value.type));
}

static uint32_t read_group_operation(Reader *r, uint32_t last) {
    uint32_t how = spv_word(r);
    REQUIRE(r, how <= last, "the group operation %u is not supported here", how);
    return how;
}

static const char *const group_operations[] = {[SpvGroupOperationReduce] = "reduce",
                                               [SpvGroupOperationInclusiveScan] = "scan_inclusive",
                                               [SpvGroupOperationExclusiveScan] = "scan_exclusive"};

static HANDLER(read_reduction) {
    const char *scope = spv_scope_name(r);
    const char *how = group_operations[read_group_operation(r, SpvGroupOperationExclusiveScan)];
    if (scope == sub_group && r->opcode >= SpvOpGroupIMulKHR) scope = "sub_group_non_uniform"; // it has more operations
    return call_in_scope(r, scope, arena_printf(&r->arena, "%s_%s", how, operation->name), operation->pattern);
}

static HANDLER(read_non_uniform_reduction) {
    read_scope(r, sub_group);
    uint32_t how = read_group_operation(r, SpvGroupOperationClusteredReduce);
    if (how == SpvGroupOperationClusteredReduce)
        return call_in_scope(r, "sub_group_clustered_reduce", operation->name,
                             arena_printf(&r->arena, "%sj", operation->pattern));
    const char *name = arena_printf(&r->arena, "%s_%s", group_operations[how], operation->name);
    return call_in_scope(r, "sub_group_non_uniform", name, operation->pattern);
}

static HANDLER(read_ballot_count) {
    static const char *const names[] = {[SpvGroupOperationReduce] = "bit_count",
                                        [SpvGroupOperationInclusiveScan] = "inclusive_scan",
                                        [SpvGroupOperationExclusiveScan] = "exclusive_scan"};
    read_scope(r, sub_group);
    return call_in_scope(r, "sub_group_ballot", names[read_group_operation(r, SpvGroupOperationExclusiveScan)], "j:U");
}

static HANDLER(read_rotate) {
    read_scope(r, sub_group);
    if (r->end - r->cursor > 2) return spv_call_pattern(r, "sub_group_clustered_rotate", "T:gij");
    return spv_call_pattern(r, "sub_group_rotate", "T:gi");
}

static HANDLER(read_async_copy) {
    read_scope(r, work_group);
    SpvValue target = spv_value_of(r, SpvOpTypePointer), source = spv_value_of(r, SpvOpTypePointer);
    unsigned to = spv_space(target.type), from = spv_space(source.type);
    REQUIRE(r, (to == SPACE_LOCAL && from == SPACE_GLOBAL) || (to == SPACE_GLOBAL && from == SPACE_LOCAL),
            "the copy must be between Workgroup and CrossWorkgroup memory");
    ParamType element = spv_param_type(r, spv_pointee(r, target.type), false);
    Call call = spv_begin_call(r, "async_work_group_strided_copy");
    spv_pass_pointer(&call, target.llvm, element);
    spv_pass_pointer(&call, source.llvm, element);
    for (int i = 0; i < 2; i++) spv_pass(r, &call, spv_pair(r->int64, spv_resized(r, r->int64)), false);
    SpvValue event = spv_value_of(r, SpvOpTypeEvent);
    spv_pass(r, &call, event, false);
    return spv_finish_call(r, &call, event.type->llvm);
}

static HANDLER(read_wait) {
    read_scope(r, work_group);
    Call call = spv_begin_call(r, "wait_group_events");
    spv_pass(r, &call, spv_pair(r->int32, spv_resized(r, r->int32)), true);
    spv_pass_pointer(&call, spv_generic_pointer(r), (ParamType){.kind = TYPE_EVENT});
    return spv_finish_call(r, &call, LLVMVoidTypeInContext(r->context));
}

// The block is in a buffer or an image, and its type is that of the result or of the last operand.
static HANDLER(read_block_transfer) {
    static const char *const sizes[] = {"_uc", "_us", "", "_ul"};
    SpvValue place = spv_value_of(r, operation->variant), corner = {0};
    if (operation->variant == SpvOpTypeImage) {
        corner.type = spv_vector_type(r, r->int32, 2);
        corner.llvm = spv_typed(r, corner.type);
    }
    SpvValue data = r->type ? spv_pair(r->type, NULL) : spv_value(r);
    const SpvType *scalar = spv_scalar(data.type);
    REQUIRE(r, scalar->op == SpvOpTypeInt && spv_is_number(scalar), "a block must hold integers");
    Call call = spv_begin_call(r, arena_printf(&r->arena, "intel_sub_group_block_%s%s%s", r->type ? "read" : "write",
                                               sizes[__builtin_ctz(scalar->bits / 8)], spv_width_suffix(r, data.type)));
    if (corner.type) {
        spv_pass(r, &call, place, false);
        spv_pass(r, &call, corner, true);
    } else {
        spv_pass_pointer(&call, place.llvm, spv_param_type(r, scalar, false));
    }
    if (data.llvm) spv_pass(r, &call, data, false);
    return spv_finish_call(r, &call, r->type ? r->type->llvm : LLVMVoidTypeInContext(r->context));
}

static HANDLER(read_clock) {
    uint64_t scope = spv_constant(r);
    const char *name = scope == SpvScopeSubgroup ? sub_group : scope == SpvScopeWorkgroup ? work_group : "device";
    LLVMValueRef time = call_in_scope(r, "clock_read", name, "z:");
    return r->type->op == SpvOpTypeVector ? LLVMBuildBitCast(r->builder, time, LLVMVectorType(r->int32->llvm, 2), "")
                                          : time;
}

static const Operation groups[] = {
    ROW(GroupAsyncCopy, read_async_copy),
    ROW(GroupWaitEvents, read_wait),
    ROW(GroupBroadcast, read_broadcast),
    CALL(GroupAll, read_uniform, "all", "b:b"),
    CALL(GroupAny, read_uniform, "any", "b:b"),
    CALL(GroupIAdd, read_reduction, "add", "T:u"),
    CALL(GroupFAdd, read_reduction, "add", "T:f"),
    CALL(GroupSMin, read_reduction, "min", "T:s"),
    CALL(GroupUMin, read_reduction, "min", "T:u"),
    CALL(GroupFMin, read_reduction, "min", "T:f"),
    CALL(GroupSMax, read_reduction, "max", "T:s"),
    CALL(GroupUMax, read_reduction, "max", "T:u"),
    CALL(GroupFMax, read_reduction, "max", "T:f"),
    CALL(GroupIMulKHR, read_reduction, "mul", "T:u"),
    CALL(GroupFMulKHR, read_reduction, "mul", "T:f"),
    CALL(GroupBitwiseAndKHR, read_reduction, "and", "T:u"),
    CALL(GroupBitwiseOrKHR, read_reduction, "or", "T:u"),
    CALL(GroupBitwiseXorKHR, read_reduction, "xor", "T:u"),
    CALL(GroupLogicalAndKHR, read_reduction, "and", "T:g"),
    CALL(GroupLogicalOrKHR, read_reduction, "or", "T:g"),
    CALL(GroupLogicalXorKHR, read_reduction, "xor", "T:g"),
    CALL(GroupNonUniformElect, read_non_uniform, "elect", "b:"),
    CALL(GroupNonUniformAll, read_non_uniform, "non_uniform_all", "b:b"),
    CALL(GroupNonUniformAny, read_non_uniform, "non_uniform_any", "b:b"),
    CALL(GroupNonUniformAllEqual, read_non_uniform, "non_uniform_all_equal", "b:g"),
    CALL(GroupNonUniformBroadcast, read_non_uniform, "non_uniform_broadcast", "T:gj"),
    CALL(GroupNonUniformBroadcastFirst, read_non_uniform, "broadcast_first", "T:g"),
    CALL(GroupNonUniformBallot, read_non_uniform, "ballot", "U:b"),
    CALL(GroupNonUniformInverseBallot, read_non_uniform, "inverse_ballot", "b:U"),
    CALL(GroupNonUniformBallotBitExtract, read_non_uniform, "ballot_bit_extract", "b:Uj"),
    CALL(GroupNonUniformBallotFindLSB, read_non_uniform, "ballot_find_lsb", "j:U"),
    CALL(GroupNonUniformBallotFindMSB, read_non_uniform, "ballot_find_msb", "j:U"),
    ROW(GroupNonUniformBallotBitCount, read_ballot_count),
    CALL(GroupNonUniformShuffle, read_non_uniform, "shuffle", "T:gj"),
    CALL(GroupNonUniformShuffleXor, read_non_uniform, "shuffle_xor", "T:gj"),
    CALL(GroupNonUniformShuffleUp, read_non_uniform, "shuffle_up", "T:gj"),
    CALL(GroupNonUniformShuffleDown, read_non_uniform, "shuffle_down", "T:gj"),
    ROW(GroupNonUniformRotateKHR, read_rotate),
    CALL(GroupNonUniformIAdd, read_non_uniform_reduction, "add", "T:u"),
    CALL(GroupNonUniformFAdd, read_non_uniform_reduction, "add", "T:f"),
    CALL(GroupNonUniformIMul, read_non_uniform_reduction, "mul", "T:u"),
    CALL(GroupNonUniformFMul, read_non_uniform_reduction, "mul", "T:f"),
    CALL(GroupNonUniformSMin, read_non_uniform_reduction, "min", "T:s"),
    CALL(GroupNonUniformUMin, read_non_uniform_reduction, "min", "T:u"),
    CALL(GroupNonUniformFMin, read_non_uniform_reduction, "min", "T:f"),
    CALL(GroupNonUniformSMax, read_non_uniform_reduction, "max", "T:s"),
    CALL(GroupNonUniformUMax, read_non_uniform_reduction, "max", "T:u"),
    CALL(GroupNonUniformFMax, read_non_uniform_reduction, "max", "T:f"),
    CALL(GroupNonUniformBitwiseAnd, read_non_uniform_reduction, "and", "T:u"),
    CALL(GroupNonUniformBitwiseOr, read_non_uniform_reduction, "or", "T:u"),
    CALL(GroupNonUniformBitwiseXor, read_non_uniform_reduction, "xor", "T:u"),
    CALL(GroupNonUniformLogicalAnd, read_non_uniform_reduction, "logical_and", "b:b"),
    CALL(GroupNonUniformLogicalOr, read_non_uniform_reduction, "logical_or", "b:b"),
    CALL(GroupNonUniformLogicalXor, read_non_uniform_reduction, "logical_xor", "b:b"),
    CALL(SubgroupShuffleINTEL, spv_read_call, "intel_sub_group_shuffle", "T:gj"),
    CALL(SubgroupShuffleXorINTEL, spv_read_call, "intel_sub_group_shuffle_xor", "T:gj"),
    CALL(SubgroupShuffleUpINTEL, spv_read_call, "intel_sub_group_shuffle_up", "T:ggj"),
    CALL(SubgroupShuffleDownINTEL, spv_read_call, "intel_sub_group_shuffle_down", "T:ggj"),
    VARIANT(SubgroupBlockReadINTEL, read_block_transfer, SpvOpTypePointer),
    VARIANT(SubgroupBlockWriteINTEL, read_block_transfer, SpvOpTypePointer),
    VARIANT(SubgroupImageBlockReadINTEL, read_block_transfer, SpvOpTypeImage),
    VARIANT(SubgroupImageBlockWriteINTEL, read_block_transfer, SpvOpTypeImage),
    ROW(ReadClockKHR, read_clock),
};
const Operations spv_groups = {groups, COUNT_OF(groups)};
