#include "compiler/frontend/export.h"

#include "compiler/frontend/source.h"
#include "compiler/portable/portable.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

static Span buffer_span(LLVMMemoryBufferRef buffer) {
    return (Span){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

// The back end would pass printf the address of an array, where SPIR-V wants that of a character.
static void point_at_first_characters(Job *job, LLVMModuleRef module) {
    LLVMValueRef function = LLVMGetNamedFunction(module, "printf");
    ValueList calls = function ? calls_to(&job->arena, function) : (ValueList){0};
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMValueRef zero = LLVMConstNull(LLVMInt32TypeInContext(job->context));
    for (uint32_t i = 0; i < calls.count; i++) {
        LLVMValueRef format = LLVMGetOperand(calls.items[i], 0);
        if (!LLVMIsAGlobalVariable(format)) continue;
        LLVMPositionBuilderBefore(builder, calls.items[i]);
        // With constant indices, the builder would fold the address away.
        LLVMValueRef indices[] = {zero, LLVMBuildFreeze(builder, zero, "")};
        LLVMValueRef first = LLVMBuildInBoundsGEP2(builder, LLVMGlobalGetValueType(format), format, indices, 2, "");
        LLVMSetOperand(calls.items[i], 0, first);
    }
    LLVMDisposeBuilder(builder);
}

// The back end writes an integer 0 as OpConstantNull, which may not index a structure.
static void append_with_plain_zeros(Job *job, Bytes *output, Span module) {
    enum { HEADER_WORDS = 5, ID_BOUND = 3 };
    const uint32_t *words = arena_copy(&job->arena, module.data, module.size);
    bool *is_int32 = NEW(&job->arena, bool, words[ID_BOUND]);
    bytes_append(output, words, HEADER_WORDS * sizeof *words);
    for (const uint32_t *at = words + HEADER_WORDS; at < words + module.size / sizeof *words;
         at += *at >> SpvWordCountShift) {
        SpvOp opcode = *at & SpvOpCodeMask;
        if (opcode == SpvOpTypeInt) is_int32[at[1]] = at[2] == 32;
        if (opcode == SpvOpConstantNull && is_int32[at[1]])
            bytes_append(output, (uint32_t[]){4 << SpvWordCountShift | SpvOpConstant, at[1], at[2], 0}, 4 * sizeof *at);
        else
            bytes_append(output, at, (*at >> SpvWordCountShift) * sizeof *at);
    }
}

static bool write_spirv(Job *job, LLVMModuleRef module, Bytes *output) {
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("spirv64"), SPIRV_TRIPLE, "", "", LLVMCodeGenLevelNone,
                                LLVMRelocDefault, LLVMCodeModelDefault);
    // The driver that reads the module optimises it. More passes here would make types that SPIR-V lacks.
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMStripModuleDebugInfo(module);
    LLVMConsumeError(LLVMRunPasses(module, "always-inline,function(mem2reg),globaldce", machine, options));
    LLVMDisposePassBuilderOptions(options);
    point_at_first_characters(job, module);

    LLVMMemoryBufferRef buffer;
    char *message = NULL;
    size_t logged = job->log.size;
    bool failed = LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &buffer);
    if (failed) (void)JOB_FAIL(job, "%s", message);
    LLVMDisposeMessage(message);
    LLVMDisposeTargetMachine(machine);
    bool ok = job->log.size == logged;
    if (ok) append_with_plain_zeros(job, output, buffer_span(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return ok;
}

bool export_source(Job *job, Bytes *output) {
    LLVMModuleRef module = compile_source(job);
    if (!module) return false;
    if (job->request->kind == REQUEST_SPIRV) return write_spirv(job, module, output);
    if (job->request->output_kind == OUTPUT_IR) {
        char *text = LLVMPrintModuleToString(module);
        bytes_append(output, text, strlen(text));
        LLVMDisposeMessage(text);
    } else {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
        bytes_append(output, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
        LLVMDisposeMemoryBuffer(bitcode);
    }
    return true;
}
