// Each entry point becomes a kernel that calls its function, and carries the metadata that Clang would give it.
#include "compiler/spirv/reader.h"

#include <string.h>

typedef struct {
    const Function *function;
    const char *name;
    LLVMValueRef llvm;
} Kernel;

static void set_metadata(Reader *r, const Kernel *kernel, const char *kind, LLVMMetadataRef *operands, size_t count) {
    LLVMGlobalSetMetadata(kernel->llvm, LLVMGetMDKindIDInContext(r->context, kind, strlen(kind)),
                          LLVMMDNodeInContext2(r->context, operands, count));
}

static LLVMMetadataRef number(Reader *r, uint32_t value) { return LLVMValueAsMetadata(spv_int32(r, value)); }
static LLVMMetadataRef text(Reader *r, const char *value) { return (LLVMMetadataRef)spv_text_key(r, value); }

static bool is_aggregate(const SpvType *type) { return type->op == SpvOpTypeStruct || type->op == SpvOpTypeArray; }
static bool is_number(const SpvType *type) { return spv_is_number(spv_scalar(type)); }

// The type of an argument that the kernel takes through a `byval` pointer, or NULL.
static const SpvType *copied_type(Reader *r, const SpvType *param) {
    if (is_aggregate(param)) return param;
    return param->op == SpvOpTypePointer && spv_space(param) == SPACE_PRIVATE ? spv_pointee(r, param) : NULL;
}

static const char *data_name(Reader *r, const SpvType *type) {
    if (type && is_number(type)) return spv_type_name(r, type, true);
    return type && is_aggregate(type) ? "struct" : "void";
}

static const char *base_type_name(Reader *r, const SpvType *type) {
    static const char *const images[] = {
        [TYPE_IMAGE1D] = "image1d_t",
        [TYPE_IMAGE1D_ARRAY] = "image1d_array_t",
        [TYPE_IMAGE1D_BUFFER] = "image1d_buffer_t",
        [TYPE_IMAGE2D] = "image2d_t",
        [TYPE_IMAGE2D_ARRAY] = "image2d_array_t",
        [TYPE_IMAGE2D_DEPTH] = "image2d_depth_t",
        [TYPE_IMAGE2D_ARRAY_DEPTH] = "image2d_array_depth_t",
        [TYPE_IMAGE3D] = "image3d_t",
    };
    if (copied_type(r, type)) return data_name(r, copied_type(r, type));
    switch (type->op) {
    case SpvOpTypeImage: return images[type->image];
    case SpvOpTypeSampler: return "sampler_t";
    case SpvOpTypeQueue: return "queue_t";
    case SpvOpTypePipe: return "void";
    case SpvOpTypePointer: return arena_printf(&r->arena, "%s*", data_name(r, type->element));
    default: REQUIRE(r, is_number(type), "a kernel cannot take an argument of this type"); return data_name(r, type);
    }
}

static const char *access_name(const SpvType *type) {
    static const char *const names[] = {[SpvAccessQualifierReadOnly] = "read_only",
                                        [SpvAccessQualifierWriteOnly] = "write_only",
                                        [SpvAccessQualifierReadWrite] = "read_write"};
    return type->op == SpvOpTypeImage || type->op == SpvOpTypePipe ? names[type->access] : "none";
}

static const char *qualifiers(Reader *r, const Id *param, const char *noted) {
    uint32_t flags = param->decorations.flags;
    if (param->value.type->op == SpvOpTypePipe) return "pipe";
    bool is_const = flags & DECORATED_NO_WRITE || (noted && strstr(noted, "const"));
    const char *words = arena_printf(&r->arena, "%s%s%s", flags & DECORATED_RESTRICT ? " restrict" : "",
                                     is_const ? " const" : "", flags & DECORATED_VOLATILE ? " volatile" : "");
    return *words ? words + 1 : words;
}

// A note is "KIND.KERNEL.ITEM,ITEM,", and an item may have commas between angle brackets.
static const char *find_note(Reader *r, const char *kind, const Kernel *kernel) {
    return map_get(&r->argument_notes, spv_text_key(r, arena_printf(&r->arena, "%s.%s", kind, kernel->name)));
}

static const char *take_item(Reader *r, const char **note) {
    if (!*note || !**note) return NULL;
    const char *start = *note, *end = start;
    for (int depth = 0; *end && (depth > 0 || *end != ','); end++) depth += (*end == '<') - (*end == '>');
    *note = *end ? end + 1 : end;
    return arena_printf(&r->arena, "%.*s", (int)(end - start), start);
}

static void describe_arguments(Reader *r, const Kernel *kernel) {
    enum { SPACE, ACCESS, TYPE, BASE_TYPE, QUALIFIERS, NAME, LISTS };
    static const char *const kinds[] = {"kernel_arg_addr_space", "kernel_arg_access_qual", "kernel_arg_type",
                                        "kernel_arg_base_type",  "kernel_arg_type_qual",   "kernel_arg_name"};
    size_t count = kernel->function->type->length;
    LLVMMetadataRef *lists[LISTS];
    for (int list = 0; list < LISTS; list++) lists[list] = NEW(&r->arena, LLVMMetadataRef, count);
    const char *types = find_note(r, kinds[TYPE], kernel), *words = find_note(r, kinds[QUALIFIERS], kernel);
    for (size_t i = 0; i < count; i++) {
        const Id *param = kernel->function->params[i];
        const SpvType *type = param->value.type;
        const char *base = base_type_name(r, type), *noted = take_item(r, &types);
        LLVMTypeRef passed = LLVMTypeOf(LLVMGetParam(kernel->llvm, i));
        bool has_space = LLVMGetTypeKind(passed) == LLVMPointerTypeKind && type->op != SpvOpTypeSampler;
        lists[SPACE][i] = number(r, has_space ? LLVMGetPointerAddressSpace(passed) : SPACE_PRIVATE);
        lists[ACCESS][i] = text(r, access_name(type));
        lists[TYPE][i] = text(r, noted ? noted : base);
        lists[BASE_TYPE][i] = text(r, base);
        lists[QUALIFIERS][i] = text(r, qualifiers(r, param, take_item(r, &words)));
        lists[NAME][i] = text(r, param->name ? param->name : "");
    }
    for (int list = 0; list < LISTS; list++) set_metadata(r, kernel, kinds[list], lists[list], count);
}

static void read_sizes(Reader *r, const Kernel *kernel, const char *kind, unsigned count) {
    LLVMMetadataRef sizes[3];
    for (unsigned i = 0; i < count; i++)
        sizes[i] = number(r, r->opcode == SpvOpExecutionModeId ? spv_constant(r) : spv_word(r));
    set_metadata(r, kernel, kind, sizes, count);
}

static void read_type_hint(Reader *r, const Kernel *kernel) {
    enum { INTEGER_TYPES = 4, TYPES = 7 }; // by size, then the floating-point types by size
    uint32_t hint = spv_word(r), code = hint & UINT16_MAX, lanes = hint >> 16;
    if (code >= TYPES || lanes > MAX_LANES) return;
    bool is_integer = code < INTEGER_TYPES;
    const SpvType *scalar =
        is_integer ? spv_integer_type(r, 8 << code) : spv_float_type(r, 16 << (code - INTEGER_TYPES));
    LLVMValueRef example = LLVMGetPoison(spv_vector_type(r, scalar, lanes ? lanes : 1)->llvm);
    set_metadata(r, kernel, "vec_type_hint", (LLVMMetadataRef[]){LLVMValueAsMetadata(example), number(r, is_integer)},
                 2);
}

// Nothing is contracted unless the module says so at the instruction, so ContractionOff needs no work.
static void read_mode(Reader *r, const Kernel *kernel) {
    spv_id(r);
    switch (spv_word(r)) {
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId: read_sizes(r, kernel, "reqd_work_group_size", 3); break;
    case SpvExecutionModeLocalSizeHint:
    case SpvExecutionModeLocalSizeHintId: read_sizes(r, kernel, "work_group_size_hint", 3); break;
    case SpvExecutionModeSubgroupSize: read_sizes(r, kernel, "intel_reqd_sub_group_size", 1); break;
    case SpvExecutionModeVecTypeHint: read_type_hint(r, kernel); break;
    case SpvExecutionModeInitializer:
    case SpvExecutionModeFinalizer: spv_fail(r, "initializers and finalizers are not supported");
    default: break;
    }
}

static LLVMTypeRef passed_type(Reader *r, const SpvType *param) {
    if (is_aggregate(param)) return LLVMPointerTypeInContext(r->context, SPACE_PRIVATE);
    bool is_generic = param->op == SpvOpTypePointer && spv_space(param) == SPACE_GENERIC;
    return is_generic ? LLVMPointerTypeInContext(r->context, SPACE_GLOBAL) : param->llvm;
}

static void declare_kernel(Reader *r, Kernel *kernel) {
    const SpvType *type = kernel->function->type;
    REQUIRE(r, type->element->op == SpvOpTypeVoid, "a kernel cannot return a value");
    LLVMTypeRef *params = NEW(&r->arena, LLVMTypeRef, type->length);
    for (size_t i = 0; i < type->length; i++) params[i] = passed_type(r, type->members[i]);
    spv_require_free_symbol(r, kernel->name);
    kernel->llvm =
        spv_add_function(r, kernel->name, LLVMFunctionType(type->element->llvm, params, type->length, false));
    LLVMSetFunctionCallConv(kernel->llvm, LLVMSPIRKERNELCallConv);
    for (size_t i = 0; i < type->length; i++) {
        const Decorations *decorations = &kernel->function->params[i]->decorations;
        const SpvType *copied = copied_type(r, type->members[i]);
        if (copied)
            spv_mark_by_value(r, kernel->llvm, i, copied, decorations->alignment);
        else if (type->members[i]->op == SpvOpTypePointer && decorations->flags & DECORATED_RESTRICT)
            LLVMAddAttributeAtIndex(kernel->llvm, i + 1, spv_attribute(r, "noalias", 0));
    }
}

static void define_kernel(Reader *r, const Kernel *kernel) {
    const SpvType *type = kernel->function->type;
    LLVMPositionBuilderAtEnd(r->builder, LLVMAppendBasicBlockInContext(r->context, kernel->llvm, ""));
    spv_begin_lines(r, kernel->function, kernel->llvm);
    LLVMValueRef *arguments = NEW(&r->arena, LLVMValueRef, type->length);
    LLVMGetParams(kernel->llvm, arguments);
    for (size_t i = 0; i < type->length; i++) {
        const SpvType *param = type->members[i];
        if (is_aggregate(param))
            arguments[i] = LLVMBuildLoad2(r->builder, param->llvm, arguments[i], "");
        else if (param->op == SpvOpTypePointer)
            arguments[i] = LLVMBuildPointerCast(r->builder, arguments[i], param->llvm, "");
    }
    spv_call_function(r, kernel->function->llvm, arguments, type->length);
    LLVMBuildRetVoid(r->builder);
}

static void add_kernel(Reader *r) {
    Kernel kernel;
    spv_word(r);
    const Id *id = spv_defined(r, ID_FUNCTION);
    kernel.function = id->function;
    kernel.name = spv_string(r);
    declare_kernel(r, &kernel);
    describe_arguments(r, &kernel);
    define_kernel(r, &kernel);
    for (uint32_t i = 0; i < id->modes.count; i++) {
        spv_seek(r, id->modes.items[i]);
        read_mode(r, &kernel);
    }
}

void spv_add_kernels(Reader *r) {
    for (uint32_t i = 0; i < r->entry_points.count; i++) {
        spv_seek(r, r->entry_points.items[i]);
        add_kernel(r);
    }
    for (uint32_t i = 0; i < r->functions.count; i++)
        if (r->functions.items[i]->block_kernel) spv_define_block_kernel(r, r->functions.items[i]);
}
