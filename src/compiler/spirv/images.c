// Reads, writes and queries of images.
#include "compiler/spirv/reader.h"

// SPIR-V counts channel orders and types from the API's first.
enum { FIRST_CHANNEL_ORDER = 0x10b0, FIRST_CHANNEL_TYPE = 0x10d0 };

typedef struct {
    unsigned dimensions;
    bool is_array, is_depth;
} ImageKind;

static const ImageKind image_kinds[] = {
    [TYPE_IMAGE1D] = {1, false, false},           [TYPE_IMAGE1D_BUFFER] = {1, false, false},
    [TYPE_IMAGE1D_ARRAY] = {1, true, false},      [TYPE_IMAGE2D] = {2, false, false},
    [TYPE_IMAGE2D_ARRAY] = {2, true, false},      [TYPE_IMAGE2D_DEPTH] = {2, false, true},
    [TYPE_IMAGE2D_ARRAY_DEPTH] = {2, true, true}, [TYPE_IMAGE3D] = {3, false, false},
};

// Cuts a scalar or a vector to `lanes`, or pads it with zeros.
static SpvValue with_lanes(Reader *r, SpvValue value, unsigned lanes) {
    if (spv_lanes(value.type) == lanes) return value;
    const SpvType *scalar = spv_scalar(value.type);
    LLVMValueRef scalars[MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        scalars[i] = i < spv_lanes(value.type) ? spv_lane(r, value, i) : LLVMConstNull(scalar->llvm);
    return spv_pair(spv_vector_type(r, scalar, lanes), spv_gather(r, scalars, lanes));
}

static SpvValue read_coordinate(Reader *r, const SpvType *image, bool may_be_float) {
    SpvValue coordinate = spv_value(r);
    const SpvType *scalar = spv_scalar(coordinate.type);
    unsigned count = image_kinds[image->image].dimensions + image_kinds[image->image].is_array;
    REQUIRE(r,
            scalar->bits == 32 && (may_be_float || scalar->op == SpvOpTypeInt) && spv_lanes(coordinate.type) >= count,
            "the coordinate has the wrong type");
    return with_lanes(r, coordinate, count == 3 ? 4 : count);
}

// Takes the image operands. An integer texel that they do not mark has the signedness of the image's channels, which
// the library's signed functions follow.
static const char *texel_suffix(Reader *r, const SpvType *texel) {
    const uint32_t allowed = SpvImageOperandsLodMask | SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask |
                             SpvImageOperandsNontemporalMask;
    uint32_t operands = spv_more(r) ? spv_word(r) : 0;
    REQUIRE(r, !(operands & ~allowed), "the image operands 0x%x are not supported", operands);
    const SpvType *scalar = spv_scalar(texel);
    if (scalar->op == SpvOpTypeFloat && scalar->bits <= 32) return scalar->bits == 16 ? "h" : "f";
    REQUIRE(r, scalar->op == SpvOpTypeInt && scalar->bits == 32, "the texel has the wrong type");
    return operands & SpvImageOperandsZeroExtendMask ? "ui" : "i";
}

static unsigned texel_lanes(const SpvType *image) { return image_kinds[image->image].is_depth ? 1 : 4; }

static LLVMValueRef read_texel(Reader *r, SpvValue image, LLVMValueRef sampler) {
    SpvValue coordinate = read_coordinate(r, image.type, sampler);
    Call call = spv_begin_call(r, arena_printf(&r->arena, "read_image%s", texel_suffix(r, r->type)));
    spv_pass(r, &call, image, false);
    if (sampler) spv_pass(r, &call, spv_pair(&(SpvType){.op = SpvOpTypeSampler}, sampler), false);
    spv_pass(r, &call, coordinate, true);
    const SpvType *texel = spv_vector_type(r, spv_scalar(r->type), texel_lanes(image.type));
    return with_lanes(r, spv_pair(texel, spv_finish_call(r, &call, texel->llvm)), spv_lanes(r->type)).llvm;
}

static HANDLER(read_sampled_image) {
    REQUIRE(r, r->type->op == SpvOpTypeSampledImage, "the result must be a sampled image");
    LLVMValueRef image = spv_value_of(r, SpvOpTypeImage).llvm, sampler = spv_value_of(r, SpvOpTypeSampler).llvm;
    LLVMValueRef pair = LLVMBuildInsertValue(r->builder, LLVMGetPoison(r->type->llvm), image, 0, "");
    return LLVMBuildInsertValue(r->builder, pair, sampler, 1, "");
}

static SpvValue image_of(Reader *r, SpvValue pair) {
    return spv_pair(pair.type->element, LLVMBuildExtractValue(r->builder, pair.llvm, 0, ""));
}

static HANDLER(read_image) { return image_of(r, spv_value_of(r, SpvOpTypeSampledImage)).llvm; }

static HANDLER(read_sample) {
    SpvValue pair = spv_value_of(r, SpvOpTypeSampledImage), image = image_of(r, pair);
    return read_texel(r, image, LLVMBuildExtractValue(r->builder, pair.llvm, 1, ""));
}

static HANDLER(read_read) { return read_texel(r, spv_value_of(r, SpvOpTypeImage), NULL); }

static HANDLER(read_write) {
    SpvValue image = spv_value_of(r, SpvOpTypeImage), coordinate = read_coordinate(r, image.type, false);
    SpvValue texel = spv_value(r);
    const char *suffix = texel_suffix(r, texel.type);
    Call call = spv_begin_call(r, arena_printf(&r->arena, "write_image%s", suffix));
    spv_pass(r, &call, image, false);
    spv_pass(r, &call, coordinate, true);
    spv_pass(r, &call, with_lanes(r, texel, texel_lanes(image.type)), *suffix != 'u');
    return spv_finish_call(r, &call, LLVMVoidTypeInContext(r->context));
}

static LLVMValueRef query(Reader *r, const char *name, SpvValue image, const SpvType *type) {
    spv_require_result(r, SpvOpTypeInt);
    Call call = spv_begin_call(r, name);
    spv_pass(r, &call, image, false);
    return LLVMBuildIntCast2(r->builder, spv_finish_call(r, &call, type->llvm), spv_scalar(r->type)->llvm, false, "");
}

static HANDLER(read_format) {
    LLVMValueRef code = query(r, operation->name, spv_value_of(r, SpvOpTypeImage), r->int32);
    LLVMValueRef first = LLVMBuildIntCast2(r->builder, spv_int32(r, operation->variant), LLVMTypeOf(code), false, "");
    return LLVMBuildSub(r->builder, code, first, "");
}

static HANDLER(read_size) {
    static const char *const names[] = {"get_image_width", "get_image_height", "get_image_depth"};
    SpvValue image = spv_value_of(r, SpvOpTypeImage);
    ImageKind shape = image_kinds[image.type->image];
    LLVMValueRef sizes[COUNT_OF(names)];
    unsigned count = 0;
    for (; count < shape.dimensions; count++) sizes[count] = query(r, names[count], image, r->int32);
    if (shape.is_array) sizes[count++] = query(r, "get_image_array_size", image, r->int64);
    SpvValue size = spv_pair(spv_vector_type(r, spv_scalar(r->type), count), spv_gather(r, sizes, count));
    return with_lanes(r, size, spv_lanes(r->type)).llvm;
}

// Images have neither mipmaps nor several samples.
static HANDLER(read_one) { return spv_int32(r, 1); }

static const Operation images[] = {
    ROW(SampledImage, read_sampled_image),
    ROW(Image, read_image),
    ROW(ImageSampleExplicitLod, read_sample),
    ROW(ImageRead, read_read),
    ROW(ImageFetch, read_read),
    ROW(ImageWrite, read_write),
    {SpvOpImageQueryFormat, read_format, FIRST_CHANNEL_TYPE, "get_image_channel_data_type", NULL},
    {SpvOpImageQueryOrder, read_format, FIRST_CHANNEL_ORDER, "get_image_channel_order", NULL},
    ROW(ImageQuerySize, read_size),
    ROW(ImageQuerySizeLod, read_size),
    ROW(ImageQueryLevels, read_one),
    ROW(ImageQuerySamples, read_one),
};
const Operations spv_images = {images, COUNT_OF(images)};
