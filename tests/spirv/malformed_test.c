// The reader answers a damaged module with its word offset and a reason, or with IR that LLVM accepts.
#include "assemble.h"

#include "compiler/spirv/spirv.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

// Returns the log, which is empty if the module was read.
static Bytes try_reading(const void *data, size_t size) {
    Bytes log = {0};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = spirv_read(context, data, size, &(SpirvOptions){.debug_info = true}, &log);
    if (module)
        assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    else
        assert_non_null(strstr(log.data, "error: SPIR-V word "));
    LLVMContextDispose(context);
    return log;
}

static void assert_refused(Bytes module, const char *reason) {
    Bytes log = try_reading(module.data, module.size);
    if (!log.size || !strstr(log.data, reason)) fail_msg("expected \"%s\", not: %s", reason, log.size ? log.data : "");
    bytes_free(&log);
    bytes_free(&module);
}

static void faults_are_named(void **state) {
    (void)state;
    static const struct {
        const char *reason;
        Parts parts;
    } faults[] = {
        {"capability Shader is not", {.capabilities = "OpCapability Shader"}},
        {"(OpIAdd): %", {.body = "%r = OpIAdd %int %int_1 %float_1"}},
        {"not defined before its use", {.body = "%r = OpIAdd %int %r %r"}},
        {"result type does not match", {.body = "%x = OpIEqual %int %int_1 %int_1"}},
        {"(OpKill): the instruction is not supported", {.body = "OpKill %end = OpLabel"}},
        {"has no branch", {.body = "%next = OpLabel"}},
        {"first block", {.body = "OpBranch %entry %end = OpLabel"}},
        {"same value", {.body = "OpSwitch %int_1 %end 2 %end 2 %end %end = OpLabel"}},
        {"has no value for the block", {.body = "OpBranch %end %end = OpLabel %r = OpPhi %int %int_1 %end"}},
        {"path that does not define it",
         {.body = "%x = OpLoad %int %out OpBranchConditional %true %one %end %one = OpLabel %r = OpNot %int %x"
                  " OpBranch %end %end = OpLabel"}},
        {"no member 2",
         {.declarations = "%zero = OpConstantNull %pair", .body = "%r = OpCompositeExtract %int %zero 2"}},
        {"not a valid alignment", {.body = "OpStore %out %int_1 Aligned 0x40000000"}},
        {"larger than 2^40", {.declarations = "%huge = OpTypeArray %long %long_n1"}},
        {"neither defined nor imported",
         {.declarations = "%plain = OpTypeFunction %void",
          .functions = "%f = OpFunction %void None %plain OpFunctionEnd"}},
        {"\"k\" is used twice", {.annotations = "OpEntryPoint Kernel %k \"k\""}},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) assert_refused(assemble(faults[i].parts), faults[i].reason);
}

static void assert_nesting_refused(const char *members, int depth, const char *reason) {
    Bytes text = {0};
    bytes_printf(&text, "%%t0 = OpTypeStruct\n");
    for (int i = 0; i < depth; i++) {
        bytes_printf(&text, "%%t%d = OpTypeStruct", i + 1);
        for (const char *member = members; *member; member++) bytes_printf(&text, " %%t%d\n", i);
    }
    assert_refused(assemble((Parts){.declarations = text.data}), reason);
    bytes_free(&text);
}

static void nesting_is_limited(void **state) {
    (void)state;
    assert_nesting_refused("a", 300, "nested more than 255 deep");
    assert_nesting_refused("ab", 60, "nested members");
}

static void headers_are_checked(void **state) {
    (void)state;
    static const struct {
        size_t word;
        uint32_t value;
        const char *reason;
    } changes[] = {{0, 1, "word 0: this is not the magic"},
                   {1, 0x10700, "word 1: version 1.7"},
                   {3, 2, "outside the module's bound"},
                   {5, 0, "word 5: the instruction has a length of 0"},
                   {5, UINT32_MAX, "word 5: the module ends inside"}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        Bytes module = assemble((Parts){0});
        ((uint32_t *)module.data)[changes[i].word] = changes[i].value;
        assert_refused(module, changes[i].reason);
    }
}

static void every_truncation_after_the_entry_point_is_refused(void **state) {
    (void)state;
    Bytes module = assemble((Parts){.body = "%r = OpExtInst %int %std clz %int_1"});
    const char *name = memmem(module.data, module.size, "k\0\0", 4);
    for (size_t size = name - module.data; size < module.size; size++) {
        Bytes log = try_reading(module.data, size);
        assert_true(log.size);
        bytes_free(&log);
    }
    bytes_free(&module);
}

static void random_damage_is_survived(void **state) {
    (void)state;
    static const char *const names[] = {"control.O2", "vectors.O2", "groups.O2", "floats.O2"};
    unsigned seed = 1, refused = 0, trials = 0;
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        Bytes module = read_module(names[n]);
        uint32_t *words = (uint32_t *)module.data, count = module.size / sizeof *words;
        for (int i = 0; i < 400; i++, trials++) {
            uint32_t *word = &words[rand_r(&seed) % count], kept = *word;
            *word = i % 2 ? words[rand_r(&seed) % count] : kept ^ 1u << rand_r(&seed) % 8;
            Bytes log = try_reading(words, module.size);
            refused += log.size > 0;
            bytes_free(&log);
            *word = kept;
        }
        bytes_free(&module);
    }
    assert_in_range(refused, trials / 2, trials - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(headers_are_checked),
        cmocka_unit_test(every_truncation_after_the_entry_point_is_refused),
        cmocka_unit_test(random_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
