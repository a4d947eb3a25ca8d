// Names of built-ins, and linking.
#include "abi/language.h"
#include "compiler/library/library.h"
#include "compiler/library/signature.h"
#include "support/support.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENABLE(name, ...) ",+" #name
#define OFFERED "-all" LANGUAGE_EXTENSIONS(ENABLE) LANGUAGE_FEATURES(ENABLE) EXTENSION_FEATURES(ENABLE)

static void all_that_clang_declares_is_defined(void **state) {
    (void)state;
    // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant
    FILE *dump = popen(CLANG " -target spir64 -x cl -cl-std=CL3.0 -cl-no-stdinc -include opencl-c.h -fsyntax-only"
                             " -Xclang -ast-dump=json -Xclang -cl-ext=" OFFERED " /dev/null",
                       "r");
    assert_non_null(dump);
    char line[1024], symbol[MAX_BUILTIN_SYMBOL];
    unsigned count = 0;
    while (fgets(line, sizeof line, dump)) {
        if (!strstr(line, "\"mangledName\": \"_Z") || sscanf(line, " %*s \"%300[^\"]", symbol) != 1) continue;
        if (!is_builtin(symbol)) fail_msg("%s is missing", symbol);
        count++;
    }
    assert_int_equal(pclose(dump), 0);
    assert_true(count > 12000);
}

static Symbol key(const char *symbol) {
    Signature signature;
    assert_true(demangle_builtin(symbol, &signature));
    return library_symbol(&signature);
}

static void spellings_agree(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"_Z5fractDv4_fPU3AS1S_", "_Z5fractDv4_fPDv4_f"},
        {"_Z6vload4mPKU3AS2f", "_Z6vload4mPU3AS1Kf"},
        {"_Z12write_imagei16ocl_image2darrayDv4_iS_", "_Z12write_imagei20ocl_image2d_array_woDv4_iS0_"},
        {"_Z11read_imagef16ocl_image2darray11ocl_samplerDv4_f",
         "_Z11read_imagef20ocl_image2d_array_ro11ocl_samplerDv4_f"},
        {"_Z1fPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope", "_Z1fPiPiiiii"},
        {"_Z1fPU3AS1VU7_AtomiciPii12memory_orderS4_", "_Z1fPiPiiii"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) assert_string_equal(key(pairs[i][0]).text, key(pairs[i][1]).text);

    Signature copy = {"async_work_group_copy",
                      {{TYPE_HALF, 3, true, 3}, {TYPE_HALF, 3, true, 1}, {.kind = TYPE_ULONG}, {.kind = TYPE_EVENT}},
                      4},
              again;
    assert_true(demangle_builtin(mangle_builtin(&copy).text, &again));
    assert_string_equal(mangle_builtin(&again).text, "_Z21async_work_group_copyPU3AS3Dv3_DhPU3AS1Dv3_Dhm9ocl_event");
}

static void other_names_are_refused(void **state) {
    (void)state;
    static const char *const symbols[] = {"",           "sin",
                                          "_Z",         "_Z3sin",
                                          "_Z99sinf",   "_Z3sini",
                                          "_Z3sinS_",   "_Z3sinDv99_f",
                                          "_Z3sinPPf",  "_Z3sin5Thing",
                                          "_Z3foof",    "_Z3maxfffffffff",
                                          "_Z6vload4f", "_Z9vloadThismPf",
                                          "__other"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (is_builtin(symbols[i])) fail_msg("%s is taken for a built-in", symbols[i]);
}

// Returns the linked module as text, or the log.
static char *link_text(const char *text) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    char *message = NULL;
    if (LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), ""), &module,
                             &message))
        fail_msg("%s", message);
    Bytes log = {0};
    if (link_builtins(module, &log)) {
        assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
        message = LLVMPrintModuleToString(module);
        bytes_printf(&log, "%s", message);
        LLVMDisposeMessage(message);
    }
    LLVMContextDispose(context);
    return log.data;
}

static void expect_linked(const char *text, const char *present, const char *absent) {
    char *linked = link_text(text);
    assert_non_null(strstr(linked, present));
    assert_null(strstr(linked, absent));
    free(linked);
}

static void approximate_calls_get_relaxed_forms(void **state) {
    (void)state;
#define CLAMP(flags)                                                                                                   \
    "declare <2 x float> @_Z5clampDv2_fff(<2 x float>, float, float)\n"                                                \
    "define <2 x float> @f(<2 x float> %x) {\n"                                                                        \
    "  %y = call " flags " <2 x float> @_Z5clampDv2_fff(<2 x float> %x, float 0.0, float 1.0)\n"                       \
    "  ret <2 x float> %y }"
    expect_linked(CLAMP("afn"), "relaxed_clamp", "@_Z");
    expect_linked(CLAMP("nnan"), "define internal", "relaxed_clamp");
}

static void a_program_may_define_a_built_in_that_the_library_calls(void **state) {
    (void)state;
    expect_linked("define float @_Z5rsqrtf(float %x) { ret float %x }\n"
                  "declare float @_Z9normalizef(float)\n"
                  "define float @f(float %x) { %y = call float @_Z9normalizef(float %x)\n ret float %y }",
                  "define float @_Z5rsqrtf", "float @_Z5rsqrtf(float noundef");
}

static void wrong_declarations_are_errors(void **state) {
    (void)state;
    expect_linked("declare void @nothing()\ndefine void @f() { call void @nothing()\n ret void }",
                  "error: function 'nothing' is not defined", "define void");
    expect_linked("declare double @_Z3absi(i32)\ndefine void @f() { call double @_Z3absi(i32 1)\n ret void }",
                  "error: function '_Z3absi'", "define void");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_clang_declares_is_defined),
        cmocka_unit_test(spellings_agree),
        cmocka_unit_test(other_names_are_refused),
        cmocka_unit_test(approximate_calls_get_relaxed_forms),
        cmocka_unit_test(a_program_may_define_a_built_in_that_the_library_calls),
        cmocka_unit_test(wrong_declarations_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
