#include "compiler/pipeline.h"

#include "compiler/backend/backend.h"
#include "compiler/passes/passes.h"
#include "compiler/serial/serial.h"
#include "compiler/vectoriser/vectoriser.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    const char *name;
    bool (*run)(Unit *);
} Pass;

// Each list ends with a zeroed row.
static const Pass vector_passes[] = {
    {"isolate", isolate_kernel},
    {"undefined", define_integer_operations},
    {"guard-conversions", guard_conversions},
    {"promote", promote_variables},
    {"mark-nans", mark_nans},
    {"arithmetic", settle_arithmetic},
    {"item", build_item},
    {"spaces", settle_address_spaces},
    {"extrema", define_extrema},
    {"sink-nans", sink_nans},
    {"effects", record_effects},
    {"waiting", find_waiting},
    {"arguments", fold_known_arguments},
    {"ids", lower_ids},
    {"optimise", optimise_item},
    {"conversions", commit_conversions},
    {"nans", lower_nans},
    {"scalarise", scalarise},
    {"planes", split_planes},
    {"pools", pool_variables},
    {"addresses", lower_addresses},
    {"narrow", merge_narrow_accesses},
    {"normalise", normalise_control},
    {"length", find_length},
    {"tallies", plan_tallies},
    {"gang", choose_gang},
    {"walks", unroll_walks},
    {"regions", split_regions},
    {"vectorise", vectorise},
    {"clean", optimise_vector_code},
    {"prepare", prepare_for_selection},
    {0},
};

static const Pass checking_passes[] = {
    {"isolate", isolate_kernel},
    {"names", name_variables},
    {"undefined", define_integer_operations},
    {"guard-conversions", guard_conversions},
    {"promote", promote_variables},
    {"mark-nans", mark_nans},
    {"arithmetic", settle_arithmetic},
    {"item", build_item},
    {"spaces", settle_address_spaces},
    {"extrema", define_extrema},
    {"nans", lower_nans},
    {"effects", record_effects},
    {"checks", insert_checks},
    {"arguments", fold_known_arguments},
    {"positions", mark_positions},
    {"primitives", lower_primitives},
    {"entry", build_serial_entry},
    {0},
};

static const Pass debugging_passes[] = {
    {"isolate", isolate_kernel},
    {"keep", keep_functions},
    {"undefined", define_integer_operations},
    {"guard-conversions", guard_conversions},
    {"promote", promote_variables},
    {"mark-nans", mark_nans},
    {"arithmetic", settle_arithmetic},
    {"item", build_item},
    {"spaces", settle_address_spaces},
    {"extrema", define_extrema},
    {"nans", lower_nans},
    {"detach", detach_item},
    {"positions", mark_positions},
    {"primitives", lower_primitives},
    {"entry", build_serial_entry},
    {0},
};

static bool print_module(const Unit *unit) {
    char *text = LLVMPrintModuleToString(unit->ir.module);
    bytes_append(&unit->code->output, text, strlen(text));
    LLVMDisposeMessage(text);
    return true;
}

static bool verify(Unit *unit, const char *pass) {
    char *message;
    bool broken = LLVMVerifyModule(unit->ir.module, LLVMReturnStatusAction, &message);
    if (broken) refuse(unit, "internal error after the pass '%s': %s", pass, message);
    LLVMDisposeMessage(message);
    return !broken;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static bool run_timed(Unit *unit, const char *name, bool (*run)(Unit *)) {
    double start = milliseconds();
    bool done = run(unit);
    if (getenv("WEFT_TIME_PASSES")) fprintf(stderr, "%-12s%8.2f ms\n", name, milliseconds() - start);
    return done;
}

// With one lane to a part, the kernel's vector types should not have been split.
static bool wants_another_start(const Unit *unit) { return unit->gang.lanes == 1 && !unit->keeps_vectors; }

static bool run_pipeline(Unit *unit) {
    const char *last = unit->request->dump_after;
    // Between passes, a kernel's debug information is shared by several functions, which the verifier refuses.
    bool verifies = unit->verifies && !LLVMGetNamedMetadataNumOperands(unit->ir.module, "llvm.dbg.cu");
    const Pass *passes = assumes(unit, CHECK_ACCESSES)     ? checking_passes
                         : assumes(unit, KEEP_SOURCE_FORM) ? debugging_passes
                                                           : vector_passes;
    for (size_t i = 0; passes[i].name; i++) {
        if (!run_timed(unit, passes[i].name, passes[i].run)) return false;
        if (last && strcmp(last, passes[i].name) == 0) return print_module(unit);
        if (wants_another_start(unit)) return true;
        if (verifies && !verify(unit, passes[i].name)) return false;
    }
    if (last) return refuse(unit, "there is no pass named '%s'", last);
    return unit->request->output == OUTPUT_IR ? print_module(unit) : run_timed(unit, "emit", emit_code);
}

static bool run_unit(Unit *unit, LLVMModuleRef module) {
    Arena arena = {0};
    ir_open(&unit->ir, &arena, module);
    bool done = run_pipeline(unit);
    ir_close(&unit->ir);
    arena_free(&arena);
    return done;
}

bool compile_kernel(LLVMModuleRef module, const CodeRequest *request, Code *code, Bytes *log) {
    const VariantKey *key = &request->variant.key;
    Unit first = {.request = request,
                  .key = key,
                  .code = code,
                  .log = log,
                  .machine = target_machine(key->level, key->tier < 2),
                  .verifies = getenv("WEFT_VERIFY")};
    Unit second = first;

    LLVMModuleRef plain = assumes(&first, KEEP_SOURCE_FORM) ? with_plain_debug_information(module) : NULL;
    if (plain) module = plain;
    LLVMModuleRef copy = key->tier > 1 ? LLVMCloneModule(module) : NULL;
    bool done = run_unit(&first, module);
    if (done && wants_another_start(&first) && !code->output.size) {
        second.keeps_vectors = true;
        second.one_lane = !first.vector_bytes;
        done = run_unit(&second, copy);
    }
    if (copy) LLVMDisposeModule(copy);
    if (plain) LLVMDisposeModule(plain);
    return done;
}
