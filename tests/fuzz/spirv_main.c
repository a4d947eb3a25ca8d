// A libFuzzer target for the SPIR-V reader. docs/spirv.md says how to run it.
#include "compiler/spirv/spirv.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes log = {0}, constants = {0};
    if (spirv_check(data, size, &log)) spirv_list_spec_constants(data, size, &constants);
    SpirvOptions options = {(const SpecConstant *)constants.data, size & 4 ? constants.size / sizeof(SpecConstant) : 0,
                            .fast_math = size & 8, .debug_info = size & 16};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = spirv_read(context, data, size, &options, &log);
    if (module ? LLVMVerifyModule(module, LLVMPrintMessageAction, NULL) : !strstr(log.data, "SPIR-V word")) abort();
    if (!module && strstr(log.data, "the module is inconsistent")) abort(); // a check is missing
    LLVMContextDispose(context);
    bytes_free(&constants);
    bytes_free(&log);
    return 0;
}

typedef struct {
    uint32_t *words;
    size_t count, capacity;
    unsigned seed;
} Module;

static size_t below(Module *m, size_t limit) { return (size_t)rand_r(&m->seed) % limit; }
static size_t length_at(const Module *m, size_t at) { return m->words[at] >> SpvWordCountShift; }

static size_t any_instruction(Module *m) {
    size_t at = SPIRV_HEADER_WORDS, wanted = at + below(m, m->count - at);
    while (at + length_at(m, at) <= wanted) at += length_at(m, at);
    return at;
}

// Replaces `removed` words with room for `added`.
static bool splice(Module *m, size_t at, size_t removed, size_t added) {
    if (m->count - removed + added > m->capacity) return false;
    memmove(m->words + at + added, m->words + at + removed, (m->count - at - removed) * sizeof(uint32_t));
    m->count += added - removed;
    return true;
}

static uint32_t any_opcode(Module *m) {
    static const uint32_t ranges[][2] = {{0, SpvOpPtrDiff},
                                         {SpvOpGroupNonUniformRotateKHR, SpvOpSUDotAccSat},
                                         {SpvOpSubgroupShuffleINTEL, SpvOpDecorateString}};
    const uint32_t *range = ranges[below(m, 8) ? 0 : 1 + below(m, 2)];
    return range[0] + below(m, range[1] - range[0] + 1);
}

// Keeps the instructions whole, which changes to single bytes seldom do.
static void mutate_instruction(Module *m) {
    size_t at = any_instruction(m), other = any_instruction(m), length = length_at(m, at);
    size_t operand = at + length - below(m, length);
    uint32_t borrowed = m->words[other + below(m, length_at(m, other))], *first = &m->words[at];
    unsigned choice = below(m, 10);
    if (choice < 5 && length > 1) {
        uint32_t *word = first + 1 + below(m, length - 1);
        *word = choice < 2 ? borrowed : choice == 2 ? *word + below(m, 9) - 4 : below(m, choice == 3 ? 20 : 210);
    } else if (choice < 7) {
        *first = (*first & ~SpvOpCodeMask) | any_opcode(m);
    } else if (choice == 7 && length < SpvOpCodeMask && splice(m, operand, 0, 1)) {
        m->words[operand] = borrowed;
        *first += 1 << SpvWordCountShift;
    } else if (choice == 8 && length > 1) {
        splice(m, at + length - 1, 1, 0);
        *first -= 1 << SpvWordCountShift;
    } else if (below(m, 2)) {
        splice(m, at, length, 0);
    } else if (splice(m, other, 0, length)) {
        memmove(m->words + other, m->words + (at < other ? at : at + length), length * sizeof(uint32_t));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    Bytes log = {0};
    bool is_whole = spirv_check(data, size, &log) && data[0] == (uint8_t)SpvMagicNumber;
    bytes_free(&log);
    if (!is_whole || seed % 5 == 0) return LLVMFuzzerMutate(data, size, max_size);
    Module module = {(uint32_t *)data, size / sizeof(uint32_t), max_size / sizeof(uint32_t), seed};
    mutate_instruction(&module);
    return module.count * sizeof(uint32_t);
}
