#include "tools/replay/variants.h"

#include "arch/arch.h"
#include "os/file.h"
#include "os/os.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "util/text.h"

#include <string.h>

#define REFERENCE "WEFT_TIER=1 WEFT_GANG=1x1 WEFT_THREADS=1"
// How WEFT_LOG=2 gives the number of a variant's gangs.
#define CHOICES_NOTE "; choices: "

// The choices of the second tier follow. If the first differs, the vectoriser is not the cause.
static const char *const others[] = {
    "WEFT_TIER=1 WEFT_GANG=1x1 WEFT_THREADS=3",
    "WEFT_TIER=1",
    "WEFT_TIER=2 WEFT_CHOICE=0 WEFT_THREADS=1",
    "WEFT_TIER=2 WEFT_CHOICE=0 WEFT_THREADS=13",
};

typedef struct {
    const Isolation *isolation;
    Replay replay;
    const char *log_path, *settings;
    json_t *answers;
} VariantSweep;

static json_t *run_with_settings(const void *argument) {
    static const char *const variables[] = {"WEFT_GANG", "WEFT_CHOICE", "WEFT_THREADS"};
    const VariantSweep *sweep = argument;
    for (unsigned i = 0; i < COUNT_OF(variables); i++) os_set_variable(variables[i], NULL);
    for (char *rest = TEXT("WEFT_LOG=2 %s", sweep->settings); rest;) {
        const char *name = next_field(&rest, '=');
        os_set_variable(name, next_field(&rest, ' '));
    }
    if (!freopen(OS_NULL_FILE, "w", stdout) || !freopen(sweep->log_path, "w", stderr)) exit(EXIT_FAILURE);
    setvbuf(stderr, NULL, _IONBF, 0);
    return run_replay(&sweep->replay);
}

static bool run_variant(VariantSweep *sweep, const char *level, const char *settings) {
    sweep->settings = TEXT("WEFT_CPU=%s %s", level, settings);
    json_t *answer = answer_of(run_isolated(sweep->isolation, run_with_settings, sweep));
    json_object_set(answer, "on", json_string(sweep->settings));
    json_array_append(sweep->answers, answer);
    return !is_trouble(answer);
}

static long logged_choices(const VariantSweep *sweep) {
    long most = 0;
    for (const char *log = read_file(sweep->log_path).data; (log = strstr(log, CHOICES_NOTE));) {
        long count = strtol(log += strlen(CHOICES_NOTE), NULL, 10);
        if (count > most) most = count;
    }
    return most;
}

static bool adopt_reference(RecordedLaunch *launch, const char *path, Bytes *result) {
    size_t offset = 0;
    if (!os_read_file(path, result)) return false;
    for (uint32_t i = 0; i < launch->memory.count; offset += launch->memory.items[i++].size)
        launch->memory.items[i].after = result->data + offset;
    launch->is_finished = true;
    return offset == result->size;
}

static void sweep_level(VariantSweep *sweep, const char *level) {
    const char *path = sweep->replay.result_path = TEXT("%s/reference", temporary_folder());
    if (!run_variant(sweep, level, REFERENCE)) return;
    Bytes result = {0};
    if (!adopt_reference(sweep->replay.launch, path, &result)) fail("cannot read %s", path);
    sweep->replay.result_path = NULL;
    for (unsigned i = 0; i < COUNT_OF(others); i++) run_variant(sweep, level, others[i]);
    for (long choice = 0, count = 1; choice < count; choice++) {
        run_variant(sweep, level, TEXT("WEFT_TIER=2 WEFT_CHOICE=%ld", choice));
        if (!choice) count = logged_choices(sweep);
    }
    bytes_free(&result);
}

json_t *run_variants(const Isolation *isolation, const Replay *replay) {
    VariantSweep sweep = {isolation, *replay, TEXT("%s/log", temporary_folder()), NULL, json_array()};
    InstructionSets sets = arch_instruction_sets();
    if (!sets.usable_count) fail("Weft does not run on this CPU");
    for (unsigned i = 0; i < sets.usable_count; i++) sweep_level(&sweep, sets.items[i].name);
    return sweep.answers;
}
