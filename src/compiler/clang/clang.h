// What the compiler needs of Clang and LLVM that their C interfaces lack.
#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "abi/wire.h"

typedef struct {
    Span text;              // followed by a NUL
    uint64_t device, inode; // equal for two names of one file
} SourceFile;

typedef struct {
    const char *const *arguments; // those of `clang -cc1`
    size_t argument_count;
    uint64_t token_limit;
    void (*too_many_tokens)(void); // it does not return
    // Clang reads files in no other way.
    bool (*open_file)(void *files, const char *path, SourceFile *file);
    void *files;
} ClangJob;

// Returns unoptimised IR, or NULL. Diagnostics go to `log`.
LLVMModuleRef clang_compile(LLVMContextRef context, const ClangJob *job, Bytes *log);

// `handler` is called when Clang or LLVM cannot allocate memory, and does not return.
void handle_lack_of_memory(void (*handler)(void));

// Reads a function's body from a lazily loaded module, if it has not been read.
bool load_body(LLVMValueRef function);

// Ends lazy loading. The functions that were not read become declarations.
bool stop_loading(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif
