// weft record
#include "tools/cli/command.h"
#include "os/os.h"
#include "tools/common/files.h"
#include "tools/common/layer_settings.h"
#include "tools/common/process.h"
#include "tools/common/text.h"
#include "tools/record/format.h"
#include "tools/record/ledger.h"

enum { OUTPUT, KERNEL, COUNT, SHAPES, SKIP, MAX_TOTAL, MAX_MEMORY, KEEP_CACHES };
enum { MIB = 1 << 20, MAX_LISTED_NAMES = 8 };

static json_t *settings_of(const Arguments *arguments) {
    json_t *patterns = json_array();
    const Strings *given = &arguments->values[KERNEL];
    for (uint32_t i = 0; i < given->count; i++) json_array_append(patterns, json_text(given->items[i]));
    return json_pack("{so sI sI sI sI sI}", "kernels", patterns, "count", option_count(arguments, COUNT, 1, 1),
                     "shapes", option_count(arguments, SHAPES, 1, 4), "skip", option_count(arguments, SKIP, 0, 0),
                     "max_total", option_count(arguments, MAX_TOTAL, 1, 1024) * MIB, "max_memory",
                     option_count(arguments, MAX_MEMORY, 1, 256) * MIB);
}

static const char *listed_names(json_t *set) {
    const char *list = "", *name;
    json_t *unused;
    size_t count = 0;
    json_object_foreach(set, name, unused) {
        if (count == MAX_LISTED_NAMES) return TEXT("%s and %zu more", list, json_object_size(set) - count);
        list = TEXT("%s%s%s", list, count++ ? ", " : "", name);
    }
    return list;
}

static void summarise(json_t *ledger, const char *folder) {
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(ledger, "notes"), key, value) complain("%s: %s", key, listed_names(value));
    size_t count = 0;
    double bytes = 0;
    json_object_foreach(json_object_get(ledger, "files"), key, value) {
        count += number_of(value, "bytes") > 0;
        bytes += number_of(value, "bytes");
        if (json_is_true(json_object_get(value, "finished"))) continue;
        complain(number_of(value, "bytes") > 0 ? "%s has no result: the launch failed, or the program ended during it"
                                               : "%s is missing: the program ended before the launch could start",
                 key);
    }
    complain("recorded %zu launch%s in %s (%s)", count, count == 1 ? "" : "es", folder, size_text(bytes));
}

static int record(const Arguments *arguments) {
    const char *folder = option_value(arguments, OUTPUT) ? option_value(arguments, OUTPUT) : "weft-recordings";
    ledger_create(temporary_folder(), settings_of(arguments));
    make_private_folder(folder);
    os_set_variable(LAYER_RECORD_VARIABLE, absolute_path(folder));
    os_set_variable(LAYER_LEDGER_VARIABLE, temporary_folder());
    if (!option_value(arguments, KEEP_CACHES)) {
        if (!getenv("PYOPENCL_NO_CACHE")) os_set_variable("PYOPENCL_NO_CACHE", "1");
        if (!getenv("OPENCV_OPENCL_CACHE_ENABLE")) os_set_variable("OPENCV_OPENCL_CACHE_ENABLE", "0");
    }
    enable_layer();
    int status = run_program(arguments->operands);

    Ledger ledger;
    if (!ledger_open(&ledger, temporary_folder())) fail("%s was removed while the program ran", temporary_folder());
    for (const char **path = list_folder(folder, RECORDING_SUFFIX UNFINISHED_SUFFIX); path && *path; path++)
        remove(*path);
    if (json_object_get(ledger.contents, "files") || check_layer_was_loaded(arguments->operands[0]))
        summarise(ledger.contents, folder);
    ledger_close(&ledger);
    return status;
}

static const Option options[] = {
    [OUTPUT] = {.name = "output",
                .letter = 'o',
                .value = "DIR",
                .help = "Write the files into DIR, which must be new or empty. The default is weft-recordings"},
    [KERNEL] = {.name = "kernel",
                .letter = 'k',
                .value = "PATTERN",
                .help = "Record only kernels whose names match, such as 'blur*'. It may be repeated"},
    [COUNT] = {.name = "count",
               .letter = 'n',
               .value = "N",
               .help = "Record N launches of each kernel and shape. The default is 1"},
    [SHAPES] = {.name = "shapes",
                .value = "N",
                .help = "Record N shapes (global and local sizes) of each kernel. The default is 4"},
    [SKIP] = {.name = "skip", .value = "N", .help = "Pass over the first N launches of each kernel"},
    [MAX_TOTAL] = {.name = "max-total", .value = "MIB", .help = "The limit on all files together. The default is 1024"},
    [MAX_MEMORY] = {.name = "max-memory",
                    .value = "MIB",
                    .help = "The limit on the memory of one launch. The default is 256"},
    [KEEP_CACHES] = {.name = "keep-caches",
                     .help = "Let PyOpenCL and OpenCV load their cached binaries, in place of building from source"},
    {0},
};

const ToolCommand record_command = {
    .name = "record",
    .summary = "Save a program's kernel launches as files",
    .description =
        "Runs PROGRAM on any vendor's driver, and saves the first launch of each kernel and shape. Each file has the "
        "kernel's program, its arguments, and its memory before and after, so 'weft replay' needs nothing else. The "
        "files hold PROGRAM's source and data, and only you can read them.",
    .operands = "PROGRAM [ARGS...]",
    .rule = PROGRAM_OPERANDS,
    .options = options,
    .examples = (const Explained[]){{"weft record ./app input.dat", "Save launches in the folder weft-recordings"},
                                    {"weft record -o step100 -k 'collide*' --skip 99 python3 simulate.py",
                                     "Save the hundredth launch of some kernels"},
                                    {0}},
    .statuses = program_statuses,
    .run = record,
};
