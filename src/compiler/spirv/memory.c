// Addresses, loads, stores and copies.
#include "compiler/spirv/reader.h"

enum { IN_BOUNDS = 1, STEPS_FIRST = 2 };

static LLVMValueRef read_index(Reader *r) {
    return LLVMBuildIntCast2(r->builder, spv_value_of(r, SpvOpTypeInt).llvm, r->int64->llvm, true, "");
}

// Clang's SPIR-V back end steps through pointers to void in bytes.
static const SpvType *pointee_of(Reader *r, SpvValue pointer) {
    const SpvType *type = spv_pointee(r, pointer.type);
    return type->op == SpvOpTypeVoid ? spv_integer_type(r, 8) : spv_sized(r, type);
}

static HANDLER(read_access_chain) {
    SpvValue base = spv_value_of(r, SpvOpTypePointer);
    const SpvType *whole = pointee_of(r, base), *type = whole;
    LLVMValueRef *indices = NEW(&r->arena, LLVMValueRef, r->end - r->cursor + 1);
    unsigned count = 0;
    indices[count++] = operation->variant & STEPS_FIRST ? read_index(r) : LLVMConstNull(r->int64->llvm);
    while (spv_more(r)) {
        if (type->op == SpvOpTypeStruct) {
            uint64_t member = spv_constant(r);
            base.packed |= LLVMIsPackedStruct(type->llvm);
            type = spv_member(r, type, member);
            indices[count++] = spv_int32(r, member);
        } else {
            REQUIRE(r, type->op == SpvOpTypeArray || type->op == SpvOpTypeVector, "there are too many indices");
            type = type->element;
            indices[count++] = read_index(r);
        }
    }
    r->result->value.packed = base.packed;
    return LLVMBuildGEPWithNoWrapFlags(r->builder, whole->llvm, base.llvm, indices, count, "",
                                       operation->variant & IN_BOUNDS ? LLVMGEPFlagInBounds : 0);
}

static LLVMValueRef size_of(Reader *r, const SpvType *type) {
    return LLVMConstInt(r->int64->llvm, LLVMABISizeOfType(r->layout, type->llvm), false);
}

static LLVMValueRef integer_result(Reader *r, LLVMValueRef value) {
    REQUIRE(r, r->type->op == SpvOpTypeInt, "the result must be an integer");
    return LLVMBuildIntCast2(r->builder, value, r->type->llvm, true, "");
}

static HANDLER(read_size_of) { return integer_result(r, size_of(r, pointee_of(r, spv_value(r)))); }

static HANDLER(read_difference) {
    SpvValue left = spv_value_of(r, SpvOpTypePointer);
    LLVMValueRef right = spv_typed(r, left.type);
    return integer_result(r, LLVMBuildPtrDiff2(r->builder, pointee_of(r, left)->llvm, left.llvm, right, ""));
}

static const Operation addresses[] = {
    VARIANT(AccessChain, read_access_chain, 0),
    VARIANT(InBoundsAccessChain, read_access_chain, IN_BOUNDS),
    VARIANT(PtrAccessChain, read_access_chain, STEPS_FIRST),
    VARIANT(InBoundsPtrAccessChain, read_access_chain, IN_BOUNDS | STEPS_FIRST),
    ROW(PtrDiff, read_difference),
    ROW(SizeOf, read_size_of),
};
const Operations spv_addresses = {addresses, COUNT_OF(addresses)};

typedef struct {
    bool is_volatile;
    uint32_t alignment; // 0 if it is not given
} MemoryOperands;

static MemoryOperands read_access(Reader *r) {
    const uint32_t with_id = SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask |
                             SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask;
    uint32_t mask = spv_more(r) ? spv_word(r) : 0;
    MemoryOperands access = {mask & SpvMemoryAccessVolatileMask,
                             mask & SpvMemoryAccessAlignedMask ? spv_alignment(r) : 0};
    for (int i = 0; i < __builtin_popcount(mask & with_id); i++) spv_id(r);
    return access;
}

static uint32_t alignment_of(Reader *r, MemoryOperands access, SpvValue pointer, const SpvType *type) {
    return access.alignment ? access.alignment : pointer.packed ? 1 : spv_aligned(r, type, 1);
}

static bool next_is_volatile(Reader *r) { return spv_peek(r)->decorations.flags & DECORATED_VOLATILE; }

static LLVMValueRef qualify(Reader *r, LLVMValueRef instruction, SpvValue pointer, const SpvType *type,
                            bool is_volatile) {
    MemoryOperands access = read_access(r);
    LLVMSetVolatile(instruction, access.is_volatile || is_volatile);
    LLVMSetAlignment(instruction, alignment_of(r, access, pointer, type));
    return instruction;
}

static HANDLER(read_load) {
    const Id *id = spv_peek(r);
    if (id->kind == ID_BUILT_IN && id->value.type->element->llvm == r->type->llvm) return spv_load_built_in(r, id);
    bool is_volatile = next_is_volatile(r);
    SpvValue pointer = spv_value_of(r, SpvOpTypePointer);
    LLVMValueRef load = LLVMBuildLoad2(r->builder, spv_sized(r, r->type)->llvm, pointer.llvm, "");
    return qualify(r, load, pointer, r->type, is_volatile);
}

static HANDLER(read_store) {
    bool is_volatile = next_is_volatile(r);
    SpvValue pointer = spv_value_of(r, SpvOpTypePointer), value = spv_value(r);
    return qualify(r, LLVMBuildStore(r->builder, value.llvm, pointer.llvm), pointer, value.type, is_volatile);
}

static HANDLER(read_copy) {
    SpvValue target = spv_value_of(r, SpvOpTypePointer), source = spv_value_of(r, SpvOpTypePointer);
    bool is_sized = r->opcode == SpvOpCopyMemorySized;
    const SpvType *type = is_sized ? spv_integer_type(r, 8) : pointee_of(r, target);
    LLVMValueRef size = is_sized ? spv_resized(r, r->int64) : size_of(r, type);
    MemoryOperands writing = read_access(r), reading = spv_more(r) ? read_access(r) : writing;
    LLVMValueRef copy = LLVMBuildMemCpy(r->builder, target.llvm, alignment_of(r, writing, target, type), source.llvm,
                                        alignment_of(r, reading, source, type), size);
    if (writing.is_volatile || reading.is_volatile) LLVMSetOperand(copy, 3, LLVMConstAllOnes(r->boolean->llvm));
    return NULL;
}

static const Operation memory[] = {
    ROW(Load, read_load),
    ROW(Store, read_store),
    ROW(CopyMemory, read_copy),
    ROW(CopyMemorySized, read_copy),
};
const Operations spv_memory = {memory, COUNT_OF(memory)};
