// Turns OpLine into LLVM's line tables.
#include "compiler/spirv/reader.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

typedef struct Lines {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef unit_file, function, file;
} Lines;

static LLVMMetadataRef file_of(Reader *r, const char *path) {
    return LLVMDIBuilderCreateFile(r->lines->builder, path, strlen(path), "", 0);
}

static void begin_unit(Reader *r, const char *path) {
    r->lines = NEW(&r->arena, Lines, 1);
    r->lines->builder = LLVMCreateDIBuilder(r->module);
    r->lines->unit_file = file_of(r, path);
    LLVMDIBuilderCreateCompileUnit(r->lines->builder, LLVMDWARFSourceLanguageOpenCL, r->lines->unit_file, "", 0, true,
                                   "", 0, 0, "", 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    const char flag[] = "Debug Info Version";
    LLVMAddModuleFlag(r->module, LLVMModuleFlagBehaviorWarning, flag, strlen(flag),
                      LLVMValueAsMetadata(spv_int32(r, LLVMDebugMetadataVersion())));
}

static void set_location(Reader *r, uint32_t line, uint32_t column, LLVMMetadataRef scope) {
    LLVMSetCurrentDebugLocation2(r->builder, LLVMDIBuilderCreateDebugLocation(r->context, line, column, scope, NULL));
}

// A call needs a location even where the module gives none.
void spv_clear_line(Reader *r) {
    if (r->lines) set_location(r, 0, 0, r->lines->function);
}

// `target` is the function's own code, or a kernel that calls it. This moves the cursor.
void spv_begin_lines(Reader *r, const Function *function, LLVMValueRef target) {
    if (!r->options->debug_info) return;
    const char *path = NULL, *name = function->id->name ? function->id->name : "unnamed";
    uint32_t line = 0;
    if (function->first_line) {
        spv_seek(r, function->first_line);
        path = spv_defined(r, ID_STRING)->text;
        line = spv_word(r);
    }
    if (!r->lines) begin_unit(r, path && *path ? path : "SPIR-V");
    Lines *lines = r->lines;
    lines->file = path ? file_of(r, path) : lines->unit_file;
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(lines->builder, lines->file, NULL, 0, LLVMDIFlagZero);
    lines->function = LLVMDIBuilderCreateFunction(lines->builder, lines->file, name, strlen(name), "", 0, lines->file,
                                                  line, type, false, true, line, LLVMDIFlagZero, true);
    LLVMSetSubprogram(target, lines->function);
    spv_clear_line(r);
}

HANDLER(spv_read_line) {
    if (!r->lines || !r->block) return NULL;
    spv_clear_line(r);
    if (r->opcode == SpvOpNoLine) return NULL;
    LLVMMetadataRef file = file_of(r, spv_defined(r, ID_STRING)->text), scope = r->lines->function;
    if (file != r->lines->file) scope = LLVMDIBuilderCreateLexicalBlockFile(r->lines->builder, scope, file, 0);
    uint32_t line = spv_word(r), column = spv_word(r);
    set_location(r, line, column, scope);
    return NULL;
}

void spv_finish_lines(Reader *r) {
    if (!r->lines) return;
    LLVMDIBuilderFinalize(r->lines->builder);
    LLVMDisposeDIBuilder(r->lines->builder);
    r->lines = NULL;
}
