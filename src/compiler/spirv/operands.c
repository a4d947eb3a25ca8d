// Takes operands from the current instruction, and defines its result.
#include "compiler/spirv/reader.h"
#include "util/text.h"

#include <string.h>

// LLVM walks constants recursively.
enum { MAX_CONSTANT_DEPTH = 1000, BOUND_WORD = 3 };

uint32_t spv_word(Reader *r) {
    REQUIRE(r, spv_more(r), "an operand is missing");
    return r->words[r->cursor++];
}

uint64_t spv_literal(Reader *r, const SpvType *type) {
    uint64_t low = spv_word(r);
    return (type->bits > 32 ? low | (uint64_t)spv_word(r) << 32 : low) & UINT64_MAX >> (64 - type->bits);
}

const char *spv_string(Reader *r) {
    const char *text = (const char *)(r->words + r->cursor);
    size_t room = (r->end - r->cursor) * sizeof(uint32_t), length = bounded_length(text, room);
    REQUIRE(r, length < room, "a string has no end");
    r->cursor += length / sizeof(uint32_t) + 1;
    return text;
}

Id *spv_id(Reader *r) {
    uint32_t number = spv_word(r);
    REQUIRE(r, number && number < r->words[BOUND_WORD], "%%%u is outside the module's bound on ids", number);
    Id *id = map_get(&r->ids, spv_key(number));
    if (!id) map_put(&r->arena, &r->ids, spv_key(number), id = NEW(&r->arena, Id, 1));
    return id;
}

Id *spv_peek(Reader *r) {
    Id *id = spv_id(r);
    r->cursor--;
    return id;
}

static uint32_t last_word(const Reader *r) { return r->words[r->cursor - 1]; }

Id *spv_defined(Reader *r, IdKind kind) {
    static const char *const names[ID_OTHER + 1] = {
        [ID_TYPE] = "a type",   [ID_VALUE] = "a value",   [ID_FUNCTION] = "a function",
        [ID_BLOCK] = "a label", [ID_STRING] = "a string", [ID_INSTRUCTION_SET] = "an instruction set",
        [ID_OTHER] = "a group"};
    Id *id = spv_id(r);
    REQUIRE(r, id->kind != ID_UNDEFINED, "%%%u is not defined before its use", last_word(r));
    REQUIRE(r, id->kind == kind, "%%%u is not %s", last_word(r), names[kind]);
    REQUIRE(r, kind == ID_FUNCTION || !id->function || id->function == r->function, "%%%u belongs to another function",
            last_word(r));
    return id;
}

const SpvType *spv_type(Reader *r) { return spv_defined(r, ID_TYPE)->value.type; }

SpvValue spv_value(Reader *r) {
    if (spv_peek(r)->kind == ID_BUILT_IN) return spv_built_in_address(r, spv_id(r));
    const Id *id = spv_defined(r, ID_VALUE);
    if (id->constant_depth > r->operand_depth) r->operand_depth = id->constant_depth;
    return id->value;
}

static SpvValue checked(Reader *r, SpvValue value, bool has_right_type) {
    REQUIRE(r, has_right_type, "%%%u has the wrong type", last_word(r));
    return value;
}

SpvValue spv_value_of(Reader *r, SpvOp op) {
    SpvValue value = spv_value(r);
    return checked(r, value, value.type->op == op);
}

SpvValue spv_lanes_of(Reader *r, SpvOp op) {
    SpvValue value = spv_value(r);
    return checked(r, value, spv_scalar(value.type)->op == op);
}

LLVMValueRef spv_typed(Reader *r, const SpvType *type) {
    SpvValue value = spv_value(r);
    return checked(r, value, value.type->llvm == type->llvm).llvm;
}

LLVMValueRef spv_resized(Reader *r, const SpvType *type) {
    return LLVMBuildIntCast2(r->builder, spv_value_of(r, SpvOpTypeInt).llvm, type->llvm, false, "");
}

uint64_t spv_constant(Reader *r) {
    LLVMValueRef value = spv_value_of(r, SpvOpTypeInt).llvm;
    REQUIRE(r, LLVMIsAConstantInt(value), "%%%u is not a constant", last_word(r));
    return LLVMConstIntGetZExtValue(value);
}

void spv_define(Reader *r, IdKind kind) {
    REQUIRE(r, r->result->kind == ID_UNDEFINED, "the result's id is defined twice");
    r->result->kind = kind;
    r->result->function = r->function;
}

void spv_define_value(Reader *r, LLVMValueRef value) {
    REQUIRE(r, LLVMTypeOf(value) == r->type->llvm, "the result type does not match the operands");
    spv_define(r, r->type->op == SpvOpTypeVoid ? ID_OTHER : ID_VALUE);
    r->result->value.type = r->type;
    r->result->value.llvm = value;
    if (LLVMIsConstant(value) && LLVMGetNumOperands(value) > 0 && !LLVMIsAGlobalValue(value))
        r->result->constant_depth = r->operand_depth + 1;
    REQUIRE(r, r->result->constant_depth <= MAX_CONSTANT_DEPTH, "constants are nested more than %d deep",
            MAX_CONSTANT_DEPTH);
}
