// A step of the build: splits the library's bitcode files into one module for each function, and writes the archive.
// Usage: pack ARCHIVE BITCODE...
#include "builtins/archive.h"
#include "compiler/library/signature.h"
#include "util/arena.h"
#include "util/bytes.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Symbol symbol;
    LLVMMemoryBufferRef bitcode;
} Part;

typedef struct {
    Arena arena;
    LIST(Part) parts;
    unsigned helper_count;
} Packer;

static _Noreturn void fail(const char *problem, const char *subject) {
    fprintf(stderr, "error: %s: %s\n", problem, subject);
    exit(EXIT_FAILURE);
}

static const char *name_of(LLVMValueRef value) { return LLVMGetValueName2(value, &(size_t){0}); }
static void rename_value(LLVMValueRef value, const char *name) { LLVMSetValueName2(value, name, strlen(name)); }

static bool is_exported(LLVMValueRef value) {
    return !LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage;
}

// A helper or a table is copied into each part that uses it, and the copies merge again when parts are linked.
static void share(Packer *packer, LLVMValueRef value) {
    rename_value(value, arena_printf(&packer->arena, LIBRARY_PREFIX "%s.%u", name_of(value), packer->helper_count++));
    LLVMSetLinkage(value, LLVMLinkOnceODRLinkage);
}

static void use_c_convention(LLVMValueRef function) {
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMCCallConv);
}

static void add_part(Packer *packer, LLVMModuleRef module, const char *name) {
    Signature signature;
    if (!demangle_builtin(name, &signature)) fail("not the symbol of a built-in", name);
    Symbol symbol = library_symbol(&signature);
    rename_value(LLVMGetNamedFunction(module, name), symbol.text);
    PUSH(&packer->arena, packer->parts, (Part){symbol, LLVMWriteBitcodeToMemoryBuffer(module)});
}

// Leaves the named functions as declarations, and deletes what only they used.
static void drop(LLVMModuleRef module, const char **names, size_t count) {
    for (size_t i = 0; i < count; i++)
        LLVMSetLinkage(LLVMGetNamedFunction(module, names[i]), LLVMAvailableExternallyLinkage);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, "elim-avail-extern,globaldce", NULL, options);
    if (error) fail("cannot split the library", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

// Halving keeps the copying to n log n.
static void split(Packer *packer, LLVMModuleRef module, const char **names, size_t count) {
    if (count <= 1) {
        if (count) add_part(packer, module, names[0]);
        LLVMDisposeModule(module);
        return;
    }
    size_t half = count / 2;
    LLVMModuleRef rest = LLVMCloneModule(module);
    drop(module, names + half, count - half);
    split(packer, module, names, half);
    drop(rest, names, half);
    split(packer, rest, names + half, count - half);
}

static void add_file(Packer *packer, LLVMContextRef context, const char *path) {
    LLVMMemoryBufferRef bitcode;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message)) fail(message, path);
    if (LLVMParseBitcodeInContext2(context, bitcode, &module)) fail("not bitcode", path);
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMSetSourceFileName(module, "", 0);

    LIST(const char *) names = {0};
    for (LLVMValueRef table = LLVMGetFirstGlobal(module); table; table = LLVMGetNextGlobal(table)) share(packer, table);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        use_c_convention(function);
        if (is_exported(function))
            PUSH(&packer->arena, names, arena_printf(&packer->arena, "%s", name_of(function)));
        else if (!LLVMIsDeclaration(function))
            share(packer, function);
    }
    split(packer, module, names.items, names.count);
}

static int compare_parts(const void *a, const void *b) {
    return strcmp(((const Part *)a)->symbol.text, ((const Part *)b)->symbol.text);
}

static void write_archive(const char *path, Part *parts, uint32_t count) {
    qsort(parts, count, sizeof *parts, compare_parts);
    // The symbols lie together, so that a search touches few pages.
    size_t symbol = sizeof(Archive) + count * sizeof(ArchiveEntry), bitcode = symbol;
    for (uint32_t i = 0; i < count; i++) bitcode += strlen(parts[i].symbol.text) + 1;

    Bytes archive = {0};
    bytes_append(&archive, &count, sizeof count);
    for (uint32_t i = 0; i < count; i++) {
        if (i && !compare_parts(&parts[i - 1], &parts[i])) fail("defined twice", parts[i].symbol.text);
        ArchiveEntry entry = {symbol, bitcode, LLVMGetBufferSize(parts[i].bitcode)};
        bytes_append(&archive, &entry, sizeof entry);
        symbol += strlen(parts[i].symbol.text) + 1;
        bitcode += entry.size;
    }
    for (uint32_t i = 0; i < count; i++) bytes_append(&archive, parts[i].symbol.text, strlen(parts[i].symbol.text) + 1);
    for (uint32_t i = 0; i < count; i++) {
        bytes_append(&archive, LLVMGetBufferStart(parts[i].bitcode), LLVMGetBufferSize(parts[i].bitcode));
        LLVMDisposeMemoryBuffer(parts[i].bitcode);
    }

    FILE *file = fopen(path, "wb");
    if (archive.failed || !file || !fwrite(archive.data, archive.size, 1, file) || fclose(file))
        fail("cannot write", path);
    bytes_free(&archive);
}

int main(int argc, char **argv) {
    if (argc < 3) fail("usage", "pack ARCHIVE BITCODE...");
    Packer packer = {0};
    LLVMContextRef context = LLVMContextCreate();
    for (int i = 2; i < argc; i++) add_file(&packer, context, argv[i]);
    write_archive(argv[1], packer.parts.items, packer.parts.count);
    LLVMContextDispose(context);
    arena_free(&packer.arena);
    return EXIT_SUCCESS;
}
