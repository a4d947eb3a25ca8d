// SpvType declarations.
#include "compiler/spirv/reader.h"

// LLVM walks types recursively and without sharing, and holds sizes as 64-bit counts of bits.
enum { MAX_TYPE_DEPTH = 255, MAX_TYPE_NODES = 1 << 20, MAX_TYPE_BYTES_LOG2 = 40 };

static SpvType *new_type(Reader *r, SpvOp op, LLVMTypeRef llvm) {
    SpvType type = {.op = op, .llvm = llvm, .nodes = 1, .scalars = 1};
    return arena_copy(&r->arena, &type, sizeof type);
}

static SpvType *new_pointer(Reader *r, SpvOp op, unsigned space) {
    return new_type(r, op, LLVMPointerTypeInContext(r->context, space));
}

const SpvType *spv_integer_type(Reader *r, unsigned bits) {
    SpvType *type = new_type(r, bits == 1 ? SpvOpTypeBool : SpvOpTypeInt, LLVMIntTypeInContext(r->context, bits));
    type->bits = bits;
    return type;
}

const SpvType *spv_float_type(Reader *r, unsigned bits) {
    REQUIRE(r, bits == 16 || bits == 32 || bits == 64, "there is no floating-point type of %u bits", bits);
    SpvType *type = new_type(r, SpvOpTypeFloat,
                             bits == 16   ? LLVMHalfTypeInContext(r->context)
                             : bits == 32 ? LLVMFloatTypeInContext(r->context)
                                          : LLVMDoubleTypeInContext(r->context));
    type->bits = bits;
    return type;
}

const SpvType *spv_vector_type(Reader *r, const SpvType *scalar, uint64_t lanes) {
    if (lanes == 1) return scalar;
    SpvType *type = new_type(r, SpvOpTypeVector, LLVMVectorType(scalar->llvm, lanes));
    type->element = scalar;
    type->length = lanes;
    return type;
}

const SpvType *spv_sized(Reader *r, const SpvType *type) {
    REQUIRE(r, LLVMTypeIsSized(type->llvm), "a type with no size is used for data");
    return type;
}

const SpvType *spv_pointee(Reader *r, const SpvType *pointer) {
    REQUIRE(r, pointer->op == SpvOpTypePointer && pointer->element, "a complete pointer type is needed");
    return pointer->element;
}

const SpvType *spv_member(Reader *r, const SpvType *composite, uint64_t index) {
    SpvOp op = composite->op;
    REQUIRE(r, op == SpvOpTypeStruct || op == SpvOpTypeArray || op == SpvOpTypeVector, "a composite type is needed");
    REQUIRE(r, index < composite->length, "the composite has no member %llu", (unsigned long long)index);
    return op == SpvOpTypeStruct ? composite->members[index] : composite->element;
}

uint32_t spv_aligned(Reader *r, const SpvType *type, uint32_t at_least) {
    uint32_t natural = LLVMABIAlignmentOfType(r->layout, type->llvm);
    return natural > at_least ? natural : at_least;
}

void spv_require_result(Reader *r, SpvOp op) {
    REQUIRE(r, spv_scalar(r->type)->op == op, "the result has the wrong kind of type");
}

static LLVMValueRef define(Reader *r, const SpvType *type) {
    spv_define(r, ID_TYPE);
    r->result->value.type = type;
    return NULL;
}

static HANDLER(read_void) { return define(r, new_type(r, r->opcode, LLVMVoidTypeInContext(r->context))); }
static HANDLER(read_bool) { return define(r, r->boolean); }
static HANDLER(read_opaque) { return define(r, new_type(r, r->opcode, LLVMStructCreateNamed(r->context, "opaque"))); }
static HANDLER(read_handle) { return define(r, new_pointer(r, r->opcode, operation->variant)); }

static HANDLER(read_int) {
    uint32_t bits = spv_word(r);
    REQUIRE(r, bits >= 2 && bits <= 64, "there is no integer type of %u bits", bits);
    return define(r, spv_integer_type(r, bits));
}

static HANDLER(read_float) {
    const SpvType *type = spv_float_type(r, spv_word(r));
    REQUIRE(r, !spv_more(r), "only IEEE 754 encodings are supported");
    return define(r, type);
}

static HANDLER(read_vector) {
    const SpvType *scalar = spv_type(r);
    uint32_t lanes = spv_word(r);
    REQUIRE(r, spv_is_number(scalar) || scalar->op == SpvOpTypeBool, "a vector cannot have such components");
    REQUIRE(r, (lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16, "a vector cannot have %u components", lanes);
    return define(r, spv_vector_type(r, scalar, lanes));
}

// Adds `count` of `part` to an aggregate that has `bytes` so far, and returns its size without padding.
static uint64_t add_part(Reader *r, SpvType *aggregate, uint64_t bytes, const SpvType *part, uint64_t count) {
    const uint64_t limit = UINT64_C(1) << MAX_TYPE_BYTES_LOG2, size = LLVMABISizeOfType(r->layout, part->llvm);
    REQUIRE(r,
            count <= (limit - bytes) / (size > part->scalars ? size : part->scalars) && count * size <= limit - bytes,
            "the type is larger than 2^%d bytes", MAX_TYPE_BYTES_LOG2);
    if (part->depth >= aggregate->depth) aggregate->depth = part->depth + 1;
    aggregate->nodes += part->nodes;
    aggregate->scalars += count * part->scalars;
    REQUIRE(r, aggregate->depth <= MAX_TYPE_DEPTH, "types are nested more than %d deep", MAX_TYPE_DEPTH);
    REQUIRE(r, aggregate->nodes <= MAX_TYPE_NODES, "the type has more than %d nested members", MAX_TYPE_NODES);
    return bytes + count * size;
}

static HANDLER(read_array) {
    SpvType *type = new_type(r, SpvOpTypeArray, NULL);
    type->element = spv_sized(r, spv_type(r));
    type->length = spv_constant(r);
    add_part(r, type, 0, type->element, type->length);
    type->llvm = LLVMArrayType2(type->element->llvm, type->length);
    return define(r, type);
}

static LLVMTypeRef *read_members(Reader *r, SpvType *type) {
    type->length = r->end - r->cursor;
    type->members = NEW(&r->arena, const SpvType *, type->length);
    LLVMTypeRef *members = NEW(&r->arena, LLVMTypeRef, type->length);
    for (size_t i = 0; i < type->length; i++) {
        type->members[i] = spv_sized(r, spv_type(r));
        members[i] = type->members[i]->llvm;
    }
    return members;
}

static HANDLER(read_struct) {
    SpvType *type = new_type(r, SpvOpTypeStruct, NULL);
    LLVMTypeRef *members = read_members(r, type);
    for (uint64_t i = 0, bytes = 0; i < type->length; i++) bytes = add_part(r, type, bytes, type->members[i], 1);
    bool packed = r->result->decorations.flags & DECORATED_PACKED;
    type->llvm = LLVMStructTypeInContext(r->context, members, type->length, packed);
    return define(r, type);
}

static HANDLER(read_function) {
    SpvType *type = new_type(r, SpvOpTypeFunction, NULL);
    type->element = spv_type(r);
    if (type->element->op != SpvOpTypeVoid) spv_sized(r, type->element);
    LLVMTypeRef *params = read_members(r, type);
    type->llvm = LLVMFunctionType(type->element->llvm, params, type->length, false);
    return define(r, type);
}

static unsigned read_address_space(Reader *r) {
    uint32_t storage = spv_word(r);
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput: return SPACE_PRIVATE;
    case SpvStorageClassCrossWorkgroup: return SPACE_GLOBAL;
    case SpvStorageClassUniformConstant: return SPACE_CONSTANT;
    case SpvStorageClassWorkgroup: return SPACE_LOCAL;
    case SpvStorageClassGeneric: return SPACE_GENERIC;
    default: spv_fail(r, "the storage class %u is not supported", storage);
    }
}

static HANDLER(read_forward_pointer) {
    r->result = spv_id(r);
    return define(r, new_pointer(r, SpvOpTypePointer, read_address_space(r)));
}

static HANDLER(read_pointer) {
    unsigned space = read_address_space(r);
    const SpvType *pointee = spv_type(r);
    if (r->result->kind != ID_TYPE) define(r, new_pointer(r, SpvOpTypePointer, space));
    SpvType *type = (SpvType *)r->result->value.type;
    REQUIRE(r, type->op == SpvOpTypePointer && !type->element && spv_space(type) == space,
            "the result's id is already another type");
    type->element = pointee;
    return NULL;
}

static SpvAccessQualifier read_access(Reader *r) {
    uint32_t access = spv_more(r) ? spv_word(r) : SpvAccessQualifierReadOnly;
    REQUIRE(r, access <= SpvAccessQualifierReadWrite, "the access qualifier %u is unknown", access);
    return access;
}

static HANDLER(read_image) {
    // By dimensionality, depth and arrayedness.
    static const TypeKind kinds[][2][2] = {
        [SpvDim1D] = {{TYPE_IMAGE1D, TYPE_IMAGE1D_ARRAY}},
        [SpvDim2D] = {{TYPE_IMAGE2D, TYPE_IMAGE2D_ARRAY}, {TYPE_IMAGE2D_DEPTH, TYPE_IMAGE2D_ARRAY_DEPTH}},
        [SpvDim3D] = {{TYPE_IMAGE3D}},
        [SpvDimBuffer] = {{TYPE_IMAGE1D_BUFFER}},
    };
    SpvType *type = new_pointer(r, SpvOpTypeImage, SPACE_GLOBAL);
    spv_type(r);
    uint32_t dimensionality = spv_word(r), depth = spv_word(r), arrayed = spv_word(r), multisampled = spv_word(r);
    if (dimensionality < COUNT_OF(kinds) && !multisampled)
        type->image = kinds[dimensionality][depth == 1][arrayed != 0];
    REQUIRE(r, type->image, "this kind of image is not supported");
    spv_word(r); // whether it is sampled
    spv_word(r); // its format
    type->access = read_access(r);
    return define(r, type);
}

static HANDLER(read_sampled_image) {
    const SpvType *image = spv_type(r);
    REQUIRE(r, image->op == SpvOpTypeImage, "an image type is needed");
    LLVMTypeRef pair[] = {image->llvm, LLVMPointerTypeInContext(r->context, SPACE_CONSTANT)};
    SpvType *type = new_type(r, SpvOpTypeSampledImage, LLVMStructTypeInContext(r->context, pair, 2, false));
    type->element = image;
    return define(r, type);
}

static HANDLER(read_pipe) {
    SpvType *type = new_pointer(r, SpvOpTypePipe, SPACE_GLOBAL);
    type->access = read_access(r);
    return define(r, type);
}

static const Operation types[] = {
    ROW(TypeVoid, read_void),
    ROW(TypeBool, read_bool),
    ROW(TypeInt, read_int),
    ROW(TypeFloat, read_float),
    ROW(TypeVector, read_vector),
    ROW(TypeArray, read_array),
    ROW(TypeStruct, read_struct),
    ROW(TypeOpaque, read_opaque),
    ROW(TypeFunction, read_function),
    ROW(TypeForwardPointer, read_forward_pointer),
    ROW(TypePointer, read_pointer),
    ROW(TypeImage, read_image),
    ROW(TypeSampledImage, read_sampled_image),
    ROW(TypePipe, read_pipe),
    VARIANT(TypeSampler, read_handle, SPACE_CONSTANT),
    VARIANT(TypeEvent, read_handle, SPACE_PRIVATE),
    VARIANT(TypeDeviceEvent, read_handle, SPACE_PRIVATE),
    VARIANT(TypeReserveId, read_handle, SPACE_PRIVATE),
    VARIANT(TypeQueue, read_handle, SPACE_PRIVATE),
};
const Operations spv_types = {types, COUNT_OF(types)};
