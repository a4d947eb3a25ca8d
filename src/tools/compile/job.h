// One run of the offline compiler, as `weft compile` or `ioc64` asks for it.
#pragma once

#include "abi/target.h"
#include "abi/wire.h"
#include "tools/cli/command.h"
#include "tools/common/tool.h"

#define EMIT_NAMES "binary|asm|llvm|spirv|spir|spir-text"
typedef enum { EMIT_BINARY, EMIT_ASM, EMIT_LLVM, EMIT_SPIRV, EMIT_SPIR, EMIT_SPIR_TEXT, EMIT_COUNT } Emit;

typedef enum { MAKE_EXECUTABLE, MAKE_OBJECT, MAKE_LIBRARY } Goal;

typedef enum { INPUT_SOURCE, INPUT_SPIRV, INPUT_SPIR, INPUT_BINARY } InputKind;

typedef struct {
    const char *path;
    InputKind kind;
    Span data;
} Input;

typedef struct {
    LIST(Input) inputs;
    Goal goal;
    const char *options; // as clBuildProgram takes them
    const char *device;  // a type, or part of a name; NULL for Weft's own compiler
    const char *kernel;  // NULL for all
    TargetId target_id;
    uint32_t local_size[3];          // zeros if unknown
    const char *outputs[EMIT_COUNT]; // paths, or NULL
    bool wants_report;

    // The results.
    const char *target, *log;
    Span products[EMIT_COUNT];
    json_t *kernels;
    Strings dependencies;
} CompileJob;

CompileJob new_job(void);
void add_input(CompileJob *job, const char *path);
// Writes the outputs only if all of them could be made.
bool run_job(CompileJob *job);
void print_report(FILE *out, const CompileJob *job);

// For the two kinds of target.
bool compile_for_weft(CompileJob *job);
bool compile_for_device(CompileJob *job);
void add_log(CompileJob *job, const char *text);
// Adds an error to the log, and is false.
#define JOB_ERROR(job, format, ...) (add_log(job, TEXT("error: " format, ##__VA_ARGS__)), false)
const char *emit_description(Emit emit);
bool wants_kernel(const CompileJob *job, const char *name);
// Returns the record, which has no remarks yet.
json_t *add_kernel(CompileJob *job, const char *name, uint64_t width, uint64_t local_bytes, uint64_t private_bytes);
