// Atomic operations, fences and barriers.
#include "compiler/spirv/reader.h"

// OpenCL C's memory_scope.
enum { SCOPE_WORK_ITEM, SCOPE_WORK_GROUP, SCOPE_DEVICE, SCOPE_ALL_DEVICES, SCOPE_SUB_GROUP };

// An operand that is not a constant gets the strongest meaning.
static uint32_t read_known(Reader *r, uint32_t strongest) {
    LLVMValueRef value = spv_value_of(r, SpvOpTypeInt).llvm;
    return LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : strongest;
}

static uint32_t read_scope(Reader *r) {
    switch (read_known(r, SpvScopeCrossDevice)) {
    case SpvScopeInvocation: return SCOPE_WORK_ITEM;
    case SpvScopeSubgroup: return SCOPE_SUB_GROUP;
    case SpvScopeWorkgroup: return SCOPE_WORK_GROUP;
    case SpvScopeDevice: return SCOPE_DEVICE;
    default: return SCOPE_ALL_DEVICES;
    }
}

static uint32_t read_semantics(Reader *r) { return read_known(r, UINT32_MAX); }

static LLVMAtomicOrdering ordering_of(uint32_t semantics, bool reads, bool writes) {
    if (semantics & SpvMemorySemanticsSequentiallyConsistentMask) return LLVMAtomicOrderingSequentiallyConsistent;
    bool acquires = reads && semantics & (SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask);
    bool releases = writes && semantics & (SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask);
    if (acquires) return releases ? LLVMAtomicOrderingAcquireRelease : LLVMAtomicOrderingAcquire;
    return releases ? LLVMAtomicOrderingRelease : LLVMAtomicOrderingMonotonic;
}

typedef struct {
    LLVMValueRef pointer;
    uint32_t semantics;
} Atomic;

static Atomic read_atomic(Reader *r) {
    LLVMValueRef pointer = spv_value_of(r, SpvOpTypePointer).llvm;
    read_scope(r);
    return (Atomic){pointer, read_semantics(r)};
}

static void require_number(Reader *r, const SpvType *type) {
    REQUIRE(r, spv_is_number(type), "an atomic must be a number");
}

static HANDLER(read_load) {
    require_number(r, r->type);
    Atomic atomic = read_atomic(r);
    LLVMValueRef load = LLVMBuildLoad2(r->builder, r->type->llvm, atomic.pointer, "");
    LLVMSetOrdering(load, ordering_of(atomic.semantics, true, false));
    return load;
}

static HANDLER(read_store) {
    Atomic atomic = read_atomic(r);
    SpvValue value = r->opcode == SpvOpAtomicFlagClear ? spv_pair(r->int32, spv_int32(r, 0)) : spv_value(r);
    require_number(r, value.type);
    LLVMSetOrdering(LLVMBuildStore(r->builder, value.llvm, atomic.pointer), ordering_of(atomic.semantics, false, true));
    return NULL;
}

static LLVMValueRef modify(Reader *r, LLVMAtomicRMWBinOp how, Atomic atomic, LLVMValueRef value) {
    return LLVMBuildAtomicRMW(r->builder, how, atomic.pointer, value, ordering_of(atomic.semantics, true, true), false);
}

static HANDLER(read_modify) {
    require_number(r, r->type);
    if (operation->variant != LLVMAtomicRMWBinOpXchg)
        spv_require_result(r, operation->variant >= LLVMAtomicRMWBinOpFAdd ? SpvOpTypeFloat : SpvOpTypeInt);
    Atomic atomic = read_atomic(r);
    bool steps = r->opcode == SpvOpAtomicIIncrement || r->opcode == SpvOpAtomicIDecrement;
    return modify(r, operation->variant, atomic, steps ? LLVMConstInt(r->type->llvm, 1, false) : spv_typed(r, r->type));
}

static HANDLER(read_test_and_set) {
    LLVMValueRef old = modify(r, LLVMAtomicRMWBinOpXchg, read_atomic(r), spv_int32(r, 1));
    return LLVMBuildICmp(r->builder, LLVMIntNE, old, spv_int32(r, 0), "");
}

static HANDLER(read_compare_exchange) {
    LLVMBuilderRef b = r->builder;
    require_number(r, r->type);
    Atomic atomic = read_atomic(r);
    LLVMAtomicOrdering failure = ordering_of(read_semantics(r), true, false);
    LLVMTypeRef bits = LLVMIntTypeInContext(r->context, r->type->bits);
    LLVMValueRef desired = LLVMBuildBitCast(b, spv_typed(r, r->type), bits, "");
    LLVMValueRef expected = LLVMBuildBitCast(b, spv_typed(r, r->type), bits, "");
    LLVMValueRef outcome = LLVMBuildAtomicCmpXchg(b, atomic.pointer, expected, desired,
                                                  ordering_of(atomic.semantics, true, true), failure, false);
    return LLVMBuildBitCast(b, LLVMBuildExtractValue(b, outcome, 0, ""), r->type->llvm, "");
}

static void pass_constant(Reader *r, Call *call, uint32_t value, bool is_signed) {
    spv_pass(r, call, spv_pair(r->int32, spv_int32(r, value)), is_signed);
}

// OpenCL C's cl_mem_fence_flags.
static uint32_t fence_flags(uint32_t semantics) {
    return (semantics & SpvMemorySemanticsWorkgroupMemoryMask ? 1 : 0) |
           (semantics & SpvMemorySemanticsCrossWorkgroupMemoryMask ? 2 : 0) |
           (semantics & SpvMemorySemanticsImageMemoryMask ? 4 : 0);
}

static HANDLER(read_barrier) {
    Call call = spv_begin_call(r, arena_printf(&r->arena, "%s_barrier", spv_scope_name(r)));
    uint32_t scope = read_scope(r);
    pass_constant(r, &call, fence_flags(read_semantics(r)), false);
    pass_constant(r, &call, scope, true);
    return spv_finish_call(r, &call, LLVMVoidTypeInContext(r->context));
}

static HANDLER(read_fence) {
    static const uint32_t orders[] = {[LLVMAtomicOrderingMonotonic] = __ATOMIC_RELAXED,
                                      [LLVMAtomicOrderingAcquire] = __ATOMIC_ACQUIRE,
                                      [LLVMAtomicOrderingRelease] = __ATOMIC_RELEASE,
                                      [LLVMAtomicOrderingAcquireRelease] = __ATOMIC_ACQ_REL,
                                      [LLVMAtomicOrderingSequentiallyConsistent] = __ATOMIC_SEQ_CST};
    uint32_t scope = read_scope(r), semantics = read_semantics(r);
    bool is_old = scope == SCOPE_WORK_GROUP; // producers give mem_fence this scope, with various orders
    Call call = spv_begin_call(r, is_old ? "mem_fence" : "atomic_work_item_fence");
    pass_constant(r, &call, fence_flags(semantics), false);
    if (!is_old) {
        pass_constant(r, &call, orders[ordering_of(semantics, true, true)], true);
        pass_constant(r, &call, scope, true);
    }
    return spv_finish_call(r, &call, LLVMVoidTypeInContext(r->context));
}

static const Operation atomics[] = {
    ROW(AtomicLoad, read_load),
    ROW(AtomicStore, read_store),
    ROW(AtomicFlagClear, read_store),
    ROW(AtomicFlagTestAndSet, read_test_and_set),
    ROW(AtomicCompareExchange, read_compare_exchange),
    ROW(AtomicCompareExchangeWeak, read_compare_exchange),
    VARIANT(AtomicExchange, read_modify, LLVMAtomicRMWBinOpXchg),
    VARIANT(AtomicIIncrement, read_modify, LLVMAtomicRMWBinOpAdd),
    VARIANT(AtomicIDecrement, read_modify, LLVMAtomicRMWBinOpSub),
    VARIANT(AtomicIAdd, read_modify, LLVMAtomicRMWBinOpAdd),
    VARIANT(AtomicISub, read_modify, LLVMAtomicRMWBinOpSub),
    VARIANT(AtomicSMin, read_modify, LLVMAtomicRMWBinOpMin),
    VARIANT(AtomicUMin, read_modify, LLVMAtomicRMWBinOpUMin),
    VARIANT(AtomicSMax, read_modify, LLVMAtomicRMWBinOpMax),
    VARIANT(AtomicUMax, read_modify, LLVMAtomicRMWBinOpUMax),
    VARIANT(AtomicAnd, read_modify, LLVMAtomicRMWBinOpAnd),
    VARIANT(AtomicOr, read_modify, LLVMAtomicRMWBinOpOr),
    VARIANT(AtomicXor, read_modify, LLVMAtomicRMWBinOpXor),
    VARIANT(AtomicFAddEXT, read_modify, LLVMAtomicRMWBinOpFAdd),
    VARIANT(AtomicFMinEXT, read_modify, LLVMAtomicRMWBinOpFMin),
    VARIANT(AtomicFMaxEXT, read_modify, LLVMAtomicRMWBinOpFMax),
    ROW(ControlBarrier, read_barrier),
    ROW(MemoryBarrier, read_fence),
};
const Operations spv_atomics = {atomics, COUNT_OF(atomics)};
