// Constants, with the values that the application gave to specialisation constants.
#include "compiler/spirv/reader.h"

#include "abi/image.h"

// The variant marks specialisation constants.
static uint64_t specialised(Reader *r, const Operation *operation, uint64_t preset) {
    const Decorations *decorations = &r->result->decorations;
    if (!operation->variant || !(decorations->flags & DECORATED_SPEC_ID)) return preset;
    const SpecConstant *given = map_get(&r->given_constants, spv_key(decorations->spec_id));
    if (!given) return preset;
    return given->size < sizeof given->value ? given->value & ((UINT64_C(1) << 8 * given->size) - 1) : given->value;
}

static HANDLER(read_boolean) {
    bool preset = r->opcode == SpvOpConstantTrue || r->opcode == SpvOpSpecConstantTrue;
    return LLVMConstInt(r->boolean->llvm, specialised(r, operation, preset) != 0, false);
}

static HANDLER(read_number) {
    REQUIRE(r, r->type->op == SpvOpTypeInt || r->type->op == SpvOpTypeFloat, "the result must be a number");
    uint64_t bits = specialised(r, operation, spv_literal(r, r->type)) & UINT64_MAX >> (64 - r->type->bits);
    return LLVMConstBitCast(LLVMConstInt(LLVMIntTypeInContext(r->context, r->type->bits), bits, false), r->type->llvm);
}

static HANDLER(read_composite) {
    size_t count = r->end - r->cursor;
    SpvOp op = r->type->op;
    REQUIRE(r, op == SpvOpTypeVector || op == SpvOpTypeArray || op == SpvOpTypeStruct, "a composite type is needed");
    REQUIRE(r, count == r->type->length, "the number of members is wrong");
    LLVMValueRef *members = NEW(&r->arena, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) members[i] = spv_typed(r, spv_member(r, r->type, i));
    if (op == SpvOpTypeVector) return LLVMConstVector(members, count);
    if (op == SpvOpTypeArray) return LLVMConstArray2(r->type->element->llvm, members, count);
    return LLVMConstNamedStruct(r->type->llvm, members, count);
}

static HANDLER(read_sampler) {
    static const uint32_t addressing[] = {
        [SpvSamplerAddressingModeNone] = SAMPLER_ADDRESS_NONE,
        [SpvSamplerAddressingModeClampToEdge] = SAMPLER_ADDRESS_CLAMP_TO_EDGE,
        [SpvSamplerAddressingModeClamp] = SAMPLER_ADDRESS_CLAMP,
        [SpvSamplerAddressingModeRepeat] = SAMPLER_ADDRESS_REPEAT,
        [SpvSamplerAddressingModeRepeatMirrored] = SAMPLER_ADDRESS_MIRRORED_REPEAT,
    };
    uint32_t mode = spv_word(r), normalized = spv_word(r), filter = spv_word(r);
    REQUIRE(r, r->type->op == SpvOpTypeSampler && mode < COUNT_OF(addressing), "the sampler is not valid");
    uint32_t bits = addressing[mode] | (normalized ? SAMPLER_NORMALIZED : 0) |
                    (filter == SpvSamplerFilterModeLinear ? SAMPLER_FILTER_LINEAR : SAMPLER_FILTER_NEAREST);
    return LLVMConstIntToPtr(LLVMConstInt(r->int64->llvm, bits, false), r->type->llvm);
}

static HANDLER(read_null) { return LLVMConstNull(spv_sized(r, r->type)->llvm); }
static HANDLER(read_undefined) { return LLVMGetUndef(spv_sized(r, r->type)->llvm); }
static HANDLER(read_operation) { return spv_read_constant_operation(r); }

static const Operation constants[] = {
    ROW(ConstantTrue, read_boolean),
    ROW(ConstantFalse, read_boolean),
    ROW(Constant, read_number),
    ROW(ConstantComposite, read_composite),
    ROW(ConstantSampler, read_sampler),
    ROW(ConstantNull, read_null),
    VARIANT(SpecConstantTrue, read_boolean, true),
    VARIANT(SpecConstantFalse, read_boolean, true),
    VARIANT(SpecConstant, read_number, true),
    ROW(SpecConstantComposite, read_composite),
    ROW(SpecConstantOp, read_operation),
};
const Operations spv_constants = {constants, COUNT_OF(constants)};

static const Operation anywhere[] = {
    ROW(Nop, spv_ignore),
    ROW(Undef, read_undefined),
    ROW(Variable, spv_read_variable),
    ROW(ExtInst, spv_read_extended),
    ROW(Line, spv_read_line),
    ROW(NoLine, spv_read_line),
};
const Operations spv_anywhere = {anywhere, COUNT_OF(anywhere)};
