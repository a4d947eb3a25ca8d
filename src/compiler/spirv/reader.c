// Walks a module, and hands each instruction to its operation.
#include "compiler/spirv/reader.h"

#include "spirv_grammar.h"

#include <llvm-c/Analysis.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef enum { IN_MODULE = 1, IN_BLOCK = 2, IN_CONSTANT = 4 } Place;

static const struct {
    const Operations *operations;
    unsigned places;
} tables[] = {
    {&spv_annotations, IN_MODULE},
    {&spv_types, IN_MODULE},
    {&spv_constants, IN_MODULE},
    {&spv_anywhere, IN_MODULE | IN_BLOCK},
    {&spv_arithmetic, IN_BLOCK | IN_CONSTANT},
    {&spv_conversions, IN_BLOCK | IN_CONSTANT},
    {&spv_composites, IN_BLOCK | IN_CONSTANT},
    {&spv_addresses, IN_BLOCK | IN_CONSTANT},
    {&spv_memory, IN_BLOCK},
    {&spv_atomics, IN_BLOCK},
    {&spv_control, IN_BLOCK},
    {&spv_groups, IN_BLOCK},
    {&spv_images, IN_BLOCK},
    {&spv_pipes, IN_BLOCK},
    {&spv_enqueue, IN_BLOCK},
};

typedef struct {
    SpvOp opcode;
    bool has_result, has_type;
    const char *name;
} Syntax;

typedef struct {
    const Syntax *syntax;
    const Operation *operation;
    unsigned places;
} Instruction;

static void index_instructions(Reader *r) {
    static const Syntax syntax[] = {OPCODE_ROWS};
    Instruction *instructions = NEW(&r->arena, Instruction, COUNT_OF(syntax));
    for (size_t i = 0; i < COUNT_OF(syntax); i++) {
        instructions[i].syntax = &syntax[i];
        map_put(&r->arena, &r->grammar, spv_key(syntax[i].opcode), &instructions[i]);
    }
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        for (size_t i = 0; i < tables[t].operations->count; i++) {
            const Operation *operation = &tables[t].operations->rows[i];
            Instruction *instruction = map_get(&r->grammar, spv_key(operation->opcode));
            instruction->operation = operation;
            instruction->places = tables[t].places;
        }
}

const char *spv_capability_name(Reader *r, uint32_t capability) {
    static const struct {
        uint32_t number;
        const char *name;
    } names[] = {CAPABILITY_ROWS};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].number == capability) return names[i].name;
    return arena_printf(&r->arena, "%u", capability);
}

void spv_fail(Reader *r, const char *format, ...) {
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const Instruction *instruction = map_get(&r->grammar, spv_key(r->opcode));
    const char *name = instruction ? instruction->syntax->name : arena_printf(&r->arena, "opcode %u", r->opcode);
    bytes_printf(r->log, "error: SPIR-V word %zu (%s): %s\n", r->start, name, reason);
    longjmp(r->failure, 1);
}

// LLVM keeps one copy of each metadata string.
const void *spv_text_key(Reader *r, const char *text) { return LLVMMDStringInContext2(r->context, text, strlen(text)); }

void spv_seek(Reader *r, size_t offset) {
    REQUIRE(r, offset < r->word_count, "the module ends inside a function, after this instruction");
    r->start = offset;
    r->cursor = offset + 1;
    r->end = offset + (r->words[offset] >> SpvWordCountShift);
    r->opcode = r->words[offset] & SpvOpCodeMask;
    r->result = NULL;
    r->type = NULL;
    r->operand_depth = 0;
}

void spv_read_results(Reader *r) {
    const Instruction *instruction = map_get(&r->grammar, spv_key(r->opcode));
    if (instruction->syntax->has_type) r->type = spv_type(r);
    if (instruction->syntax->has_result) r->result = spv_id(r);
}

static const Operation *find_operation(Reader *r, uint32_t opcode, Place place) {
    const Instruction *instruction = map_get(&r->grammar, spv_key(opcode));
    REQUIRE(r, instruction && instruction->operation, "the instruction is not supported here");
    REQUIRE(r, instruction->places & place, "%s cannot be used %s", instruction->syntax->name,
            place == IN_MODULE  ? "outside a block"
            : place == IN_BLOCK ? "in a block"
                                : "in a constant");
    return instruction->operation;
}

void spv_read_instruction(Reader *r) {
    const Operation *operation = find_operation(r, r->opcode, r->block ? IN_BLOCK : IN_MODULE);
    spv_read_results(r);
    LLVMValueRef value = operation->read(r, operation);
    if (value && r->type) spv_define_value(r, value);
}

// LLVM's builder folds an operation on constants. What it cannot fold lands in a function that is thrown away.
LLVMValueRef spv_read_constant_operation(Reader *r) {
    const Operation *operation = find_operation(r, spv_word(r), IN_CONSTANT);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(r->context), NULL, 0, false);
    LLVMValueRef scratch = LLVMAddFunction(r->module, "", type);
    LLVMPositionBuilderAtEnd(r->builder, LLVMAppendBasicBlockInContext(r->context, scratch, ""));
    LLVMValueRef value = operation->read(r, operation);
    REQUIRE(r, LLVMIsConstant(value), "the operation has no constant result");
    LLVMClearInsertionPosition(r->builder);
    LLVMDeleteFunction(scratch);
    return value;
}

HANDLER(spv_ignore) {
    if (r->result) spv_define(r, ID_OTHER);
    return NULL;
}

// Types were checked as the code was built, so what remains is a use that its definition does not dominate.
static void verify(Reader *r) {
    if (!LLVMVerifyModule(r->module, LLVMReturnStatusAction, NULL)) return;
    for (uint32_t i = 0; i < r->functions.count; i++) {
        const Function *function = r->functions.items[i];
        spv_seek(r, function->start);
        REQUIRE(r, LLVMIsDeclaration(function->llvm) || !LLVMVerifyFunction(function->llvm, LLVMReturnStatusAction),
                "the function uses a value on a path that does not define it");
    }
    spv_seek(r, SPIRV_HEADER_WORDS);
    spv_fail(r, "the module is inconsistent");
}

static bool translate(Reader *r) {
    if (setjmp(r->failure)) return false;
    for (size_t at = SPIRV_HEADER_WORDS; at < r->word_count; at = r->end) {
        spv_seek(r, at);
        if (r->opcode == SpvOpFunction) break;
        spv_read_instruction(r);
    }
    REQUIRE(r, r->has_memory_model, "no OpMemoryModel comes before this point");
    if (r->opcode == SpvOpFunction) spv_read_functions(r);
    spv_add_kernels(r);
    spv_name_private_symbols(r);
    spv_finish_lines(r);
    verify(r);
    return true;
}

static void begin(Reader *r, const void *module) {
    uint32_t *words = NEW(&r->arena, uint32_t, r->word_count);
    for (size_t i = 0; i < r->word_count; i++) words[i] = spirv_word(module, i);
    r->words = words;
    index_instructions(r);
    for (size_t i = 0; i < r->options->constant_count; i++) {
        const SpecConstant *constant = &r->options->constants[i];
        map_put(&r->arena, &r->given_constants, spv_key(constant->id), constant);
    }
    r->module = LLVMModuleCreateWithNameInContext("", r->context);
    LLVMSetTarget(r->module, "spir64");
    LLVMSetDataLayout(r->module,
                      "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1");
    r->layout = LLVMGetModuleDataLayout(r->module);
    r->builder = LLVMCreateBuilderInContext(r->context);
    r->prologue = LLVMCreateBuilderInContext(r->context);
    r->boolean = spv_integer_type(r, 1);
    r->int32 = spv_integer_type(r, 32);
    r->int64 = spv_integer_type(r, 64);
}

LLVMModuleRef spirv_read(LLVMContextRef context, const void *module, size_t size, const SpirvOptions *options,
                         Bytes *log) {
    if (!spirv_check(module, size, log)) return NULL;
    Reader r = {.log = log, .options = options, .context = context, .word_count = size / sizeof(uint32_t)};
    begin(&r, module);
    bool translated = translate(&r);
    spv_finish_lines(&r);
    LLVMDisposeBuilder(r.builder);
    LLVMDisposeBuilder(r.prologue);
    arena_free(&r.arena);
    if (translated) return r.module;
    LLVMDisposeModule(r.module);
    return NULL;
}
