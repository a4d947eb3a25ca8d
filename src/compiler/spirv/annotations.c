// The start of a module: what it needs, its entry points, names and decorations.
#include "compiler/spirv/reader.h"

#include <string.h>

enum { MAX_ALIGNMENT = 1 << 28 };

// SYCL compilers declare these unasked. They are accepted but not advertised: they only allow hints, or, for
// integers, work up to 64 bits.
static const uint32_t tolerated[] = {
    SpvCapabilityArbitraryPrecisionIntegersINTEL,
    SpvCapabilityDenormPreserve,
    SpvCapabilityFPGALoopControlsINTEL,
    SpvCapabilityKernelAttributesINTEL,
    SpvCapabilityRoundingModeRTE,
    SpvCapabilitySignedZeroInfNanPreserve,
    SpvCapabilityUnstructuredLoopControlsINTEL,
    6146, // GlobalVariableDecorationsINTEL
    6187, // GlobalVariableHostAccessINTEL
    6441, // CacheControlsINTEL
};

static HANDLER(read_capability) {
    uint32_t capability = spv_word(r);
    for (size_t i = 0; i < spirv_capability_count; i++)
        if (spirv_capabilities[i] == capability) return NULL;
    for (size_t i = 0; i < COUNT_OF(tolerated); i++)
        if (tolerated[i] == capability) return NULL;
    spv_fail(r, "the capability %s is not supported", spv_capability_name(r, capability));
}

static HANDLER(read_memory_model) {
    REQUIRE(r, spv_word(r) == SpvAddressingModelPhysical64, "the addressing model must be Physical64");
    REQUIRE(r, spv_word(r) == SpvMemoryModelOpenCL, "the memory model must be OpenCL");
    r->has_memory_model = true;
    return NULL;
}

static HANDLER(read_entry_point) {
    REQUIRE(r, spv_word(r) == SpvExecutionModelKernel, "the execution model must be Kernel");
    PUSH(&r->arena, r->entry_points, r->start);
    return NULL;
}

static HANDLER(read_execution_mode) {
    Id *entry = spv_id(r);
    PUSH(&r->arena, entry->modes, r->start);
    return NULL;
}

// Some producers keep the source's types of a kernel's arguments as "kernel_arg_type.KERNEL.int*,float,".
static void keep_argument_note(Reader *r, const char *text) {
    if (strncmp(text, "kernel_arg_type", strlen("kernel_arg_type")) != 0) return;
    const char *kernel = strchr(text, '.'), *items = kernel ? strchr(kernel + 1, '.') : NULL;
    if (!items) return;
    const char *key = arena_printf(&r->arena, "%.*s", (int)(items - text), text);
    map_put(&r->arena, &r->argument_notes, spv_text_key(r, key), items + 1);
}

static HANDLER(read_text) {
    spv_define(r, operation->variant);
    r->result->text = spv_string(r);
    keep_argument_note(r, r->result->text);
    return NULL;
}

static HANDLER(read_name) {
    Id *target = spv_id(r);
    target->name = spv_string(r);
    return NULL;
}

static uint32_t parameter_flag(uint32_t attribute) {
    switch (attribute) {
    case SpvFunctionParameterAttributeByVal: return DECORATED_BY_VALUE;
    case SpvFunctionParameterAttributeNoAlias: return DECORATED_RESTRICT;
    case SpvFunctionParameterAttributeNoWrite: return DECORATED_NO_WRITE;
    default: return 0;
    }
}

uint32_t spv_alignment(Reader *r) {
    uint32_t alignment = spv_word(r);
    alignment &= -alignment; // Clang writes 128 as -128
    REQUIRE(r, alignment <= MAX_ALIGNMENT, "%u is not a valid alignment", alignment);
    return alignment;
}

// Returns the decoration's flag, if it has one. Those that are not listed are hints.
static uint32_t read_decoration(Reader *r, Decorations *to) {
    switch (spv_word(r)) {
    case SpvDecorationSpecId: to->spec_id = spv_word(r); return DECORATED_SPEC_ID;
    case SpvDecorationBuiltIn: to->built_in = spv_word(r); return DECORATED_BUILT_IN;
    case SpvDecorationFPRoundingMode: to->rounding = spv_word(r); return DECORATED_ROUNDING;
    case SpvDecorationAlignment: to->alignment = spv_alignment(r); return 0;
    case SpvDecorationFPFastMathMode: to->fast_math = spv_word(r); return 0;
    case SpvDecorationFuncParamAttr: return parameter_flag(spv_word(r));
    case SpvDecorationCPacked: return DECORATED_PACKED;
    case SpvDecorationConstant: return DECORATED_CONSTANT;
    case SpvDecorationVolatile: return DECORATED_VOLATILE;
    case SpvDecorationRestrict: return DECORATED_RESTRICT;
    case SpvDecorationSaturatedConversion: return DECORATED_SATURATED;
    case SpvDecorationNoSignedWrap: return DECORATED_NO_SIGNED_WRAP;
    case SpvDecorationNoUnsignedWrap: return DECORATED_NO_UNSIGNED_WRAP;
    case SpvDecorationLinkageAttributes:
        to->link_name = spv_string(r);
        to->linkage = spv_word(r);
        REQUIRE(r, to->linkage <= SpvLinkageTypeLinkOnceODR, "the linkage type %u is unknown", to->linkage);
        return 0;
    default: return 0;
    }
}

static HANDLER(read_decorate) {
    Decorations *to = &spv_id(r)->decorations;
    uint32_t flag = read_decoration(r, to);
    to->flags |= flag;
    return NULL;
}

static void merge_decorations(Decorations *to, const Decorations *from) {
    to->flags |= from->flags;
    to->fast_math |= from->fast_math;
    if (from->flags & DECORATED_SPEC_ID) to->spec_id = from->spec_id;
    if (from->flags & DECORATED_BUILT_IN) to->built_in = from->built_in;
    if (from->flags & DECORATED_ROUNDING) to->rounding = from->rounding;
    if (from->alignment) to->alignment = from->alignment;
    if (!from->link_name) return;
    to->link_name = from->link_name;
    to->linkage = from->linkage;
}

static HANDLER(read_group_decorate) {
    const Id *group = spv_defined(r, ID_OTHER);
    while (spv_more(r)) merge_decorations(&spv_id(r)->decorations, &group->decorations);
    return NULL;
}

// An extension is harmless by itself: the module fails at the first capability or instruction that is lacking.
static const Operation annotations[] = {
    ROW(Capability, read_capability),
    ROW(Extension, spv_ignore),
    VARIANT(ExtInstImport, read_text, ID_INSTRUCTION_SET),
    ROW(MemoryModel, read_memory_model),
    ROW(EntryPoint, read_entry_point),
    ROW(ExecutionMode, read_execution_mode),
    ROW(ExecutionModeId, read_execution_mode),
    VARIANT(String, read_text, ID_STRING),
    ROW(Source, spv_ignore),
    ROW(SourceContinued, spv_ignore),
    ROW(SourceExtension, spv_ignore),
    ROW(ModuleProcessed, spv_ignore),
    ROW(Name, read_name),
    ROW(MemberName, spv_ignore),
    ROW(Decorate, read_decorate),
    ROW(DecorateId, spv_ignore),
    ROW(DecorateString, spv_ignore),
    ROW(MemberDecorate, spv_ignore),
    ROW(MemberDecorateString, spv_ignore),
    ROW(DecorationGroup, spv_ignore),
    ROW(GroupDecorate, read_group_decorate),
    ROW(GroupMemberDecorate, spv_ignore),
    ROW(AliasDomainDeclINTEL, spv_ignore),
    ROW(AliasScopeDeclINTEL, spv_ignore),
    ROW(AliasScopeListDeclINTEL, spv_ignore),
};
const Operations spv_annotations = {annotations, COUNT_OF(annotations)};
