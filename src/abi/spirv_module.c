#include "abi/spirv_module.h"

#include "util/arena.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

static uint32_t stored_word(const void *module, size_t index) {
    uint32_t word;
    memcpy(&word, (const char *)module + index * sizeof word, sizeof word);
    return word;
}

uint32_t spirv_word(const void *module, size_t index) {
    uint32_t word = stored_word(module, index);
    return stored_word(module, 0) == SpvMagicNumber ? word : __builtin_bswap32(word);
}

bool spirv_has_magic(const void *module, size_t size) {
    return size >= sizeof(uint32_t) && spirv_word(module, 0) == SpvMagicNumber;
}

static bool refuse(Bytes *log, size_t word, const char *reason) {
    bytes_printf(log, "error: SPIR-V word %zu: %s\n", word, reason);
    return false;
}

bool spirv_check(const void *module, size_t size, Bytes *log) {
    size_t count = size / sizeof(uint32_t);
    if (!spirv_has_magic(module, size)) return refuse(log, 0, "this is not the magic number of a SPIR-V binary");
    if (size % sizeof(uint32_t)) return refuse(log, count, "the module ends inside a word");
    if (count <= SPIRV_HEADER_WORDS) return refuse(log, count, "the module ends before its first instruction");
    uint32_t version = spirv_word(module, 1), major = version >> 16, minor = version >> 8 & 0xff;
    if (major != 1 || minor > SPIRV_MAX_MINOR_VERSION) {
        bytes_printf(log, "error: SPIR-V word 1: version %u.%u is not supported, only 1.0 to 1.%d\n", major, minor,
                     SPIRV_MAX_MINOR_VERSION);
        return false;
    }
    for (size_t at = SPIRV_HEADER_WORDS, length; at < count; at += length) {
        length = spirv_word(module, at) >> SpvWordCountShift;
        if (!length) return refuse(log, at, "the instruction has a length of 0");
        if (length > count - at) return refuse(log, at, "the module ends inside this instruction");
    }
    return true;
}

// A fact about a result: the size of a type or constant, or the SpecId that decorates it.
typedef struct {
    uint32_t result, value;
} Fact;

static int compare_facts(const void *left, const void *right) {
    const Fact *a = left, *b = right;
    return (a->result > b->result) - (a->result < b->result);
}

static void sort_facts(Bytes *facts) {
    if (facts->size) qsort(facts->data, facts->size / sizeof(Fact), sizeof(Fact), compare_facts);
}

static const Fact *find_fact(const Bytes *facts, uint32_t result) {
    if (!facts->size) return NULL;
    return bsearch(&(Fact){result, 0}, facts->data, facts->size / sizeof(Fact), sizeof(Fact), compare_facts);
}

void spirv_list_spec_constants(const void *module, size_t size, Bytes *constants) {
    Bytes sizes = {0}, types = {0}, ids = {0};
    for (size_t at = SPIRV_HEADER_WORDS, length; at < size / sizeof(uint32_t); at += length) {
        uint32_t word[4] = {0};
        length = spirv_word(module, at) >> SpvWordCountShift;
        for (size_t i = 0; i < length && i < COUNT_OF(word); i++) word[i] = spirv_word(module, at + i);
        switch (word[0] & SpvOpCodeMask) {
        case SpvOpTypeBool: bytes_append(&sizes, &(Fact){word[1], 1}, sizeof(Fact)); break;
        case SpvOpTypeInt:
        case SpvOpTypeFloat:
            if (word[2] <= 64) bytes_append(&sizes, &(Fact){word[1], word[2] / 8}, sizeof(Fact));
            break;
        case SpvOpSpecConstant:
        case SpvOpSpecConstantTrue:
        case SpvOpSpecConstantFalse: bytes_append(&types, &(Fact){word[2], word[1]}, sizeof(Fact)); break;
        case SpvOpDecorate:
            if (word[2] == SpvDecorationSpecId) bytes_append(&ids, &(Fact){word[1], word[3]}, sizeof(Fact));
            break;
        default: break;
        }
    }
    sort_facts(&sizes);
    sort_facts(&types);
    for (size_t i = 0; i < ids.size / sizeof(Fact); i++) {
        const Fact *id = (const Fact *)ids.data + i, *type = find_fact(&types, id->result);
        const Fact *bytes = type ? find_fact(&sizes, type->value) : NULL;
        if (bytes) bytes_append(constants, &(SpecConstant){id->value, bytes->value, 0}, sizeof(SpecConstant));
    }
    constants->failed |= sizes.failed || types.failed || ids.failed;
    bytes_free(&sizes);
    bytes_free(&types);
    bytes_free(&ids);
}

const char *const spirv_instruction_sets[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};

const char *const spirv_extensions[] = {
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
};

const uint32_t spirv_capabilities[] = {
    SpvCapabilityAddresses,
    SpvCapabilityAtomicFloat16AddEXT,
    SpvCapabilityAtomicFloat16MinMaxEXT,
    SpvCapabilityAtomicFloat32AddEXT,
    SpvCapabilityAtomicFloat32MinMaxEXT,
    SpvCapabilityAtomicFloat64AddEXT,
    SpvCapabilityAtomicFloat64MinMaxEXT,
    SpvCapabilityBitInstructions,
    SpvCapabilityDeviceEnqueue,
    SpvCapabilityDotProduct,
    SpvCapabilityDotProductInput4x8Bit,
    SpvCapabilityDotProductInput4x8BitPacked,
    SpvCapabilityDotProductInputAll,
    SpvCapabilityExpectAssumeKHR,
    SpvCapabilityFPFastMathModeINTEL,
    SpvCapabilityFloat16,
    SpvCapabilityFloat16Buffer,
    SpvCapabilityFloat64,
    SpvCapabilityGenericPointer,
    SpvCapabilityGroupNonUniform,
    SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot,
    SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformRotateKHR,
    SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative,
    SpvCapabilityGroupNonUniformVote,
    SpvCapabilityGroupUniformArithmeticKHR,
    SpvCapabilityGroups,
    SpvCapabilityImage1D,
    SpvCapabilityImageBasic,
    SpvCapabilityImageBuffer,
    SpvCapabilityImageReadWrite,
    SpvCapabilityInt16,
    SpvCapabilityInt64,
    SpvCapabilityInt64Atomics,
    SpvCapabilityInt8,
    SpvCapabilityKernel,
    SpvCapabilityLinkage,
    SpvCapabilityLiteralSampler,
    SpvCapabilityMemoryAccessAliasingINTEL,
    SpvCapabilityOptNoneINTEL,
    SpvCapabilityPipes,
    SpvCapabilitySampled1D,
    SpvCapabilitySampledBuffer,
    SpvCapabilityShaderClockKHR,
    SpvCapabilitySubgroupBufferBlockIOINTEL,
    SpvCapabilitySubgroupDispatch,
    SpvCapabilitySubgroupImageBlockIOINTEL,
    SpvCapabilitySubgroupShuffleINTEL,
    SpvCapabilityVector16,
};

const size_t spirv_instruction_set_count = COUNT_OF(spirv_instruction_sets);
const size_t spirv_extension_count = COUNT_OF(spirv_extensions);
const size_t spirv_capability_count = COUNT_OF(spirv_capabilities);
