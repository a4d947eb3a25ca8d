// weft trace
#include "os/os.h"
#include "os/path.h"
#include "tools/cli/command.h"
#include "tools/common/files.h"
#include "tools/common/layer_settings.h"
#include "tools/common/process.h"

#include <string.h>

enum { OUTPUT, ERRORS, ENTRIES, JSON };

static int trace(const Arguments *arguments) {
    const char *output = option_value(arguments, OUTPUT);
    if (output) close_file(create_file(output), output);
    if (output)
        os_set_variable(LAYER_TRACE_FILE_VARIABLE, strcmp(output, "-") ? absolute_path(output) : OS_OUTPUT_FILE);
    const char *settings =
        TEXT("%s %s %s %s", option_value(arguments, ERRORS) ? TRACE_ERRORS : "",
             option_value(arguments, ENTRIES) ? TRACE_ENTRIES : "", option_value(arguments, JSON) ? TRACE_JSON : "",
             !output && wants_colour(stderr) ? TRACE_COLOUR : "");
    os_set_variable(LAYER_TRACE_VARIABLE, settings);
    enable_layer();
    int status = run_program(arguments->operands);
    check_layer_was_loaded(arguments->operands[0]);
    return status;
}

static const Option options[] = {
    [OUTPUT] = {.name = "output",
                .letter = 'o',
                .value = "FILE",
                .help = "Write the trace to FILE, not to standard error"},
    [ERRORS] = {.name = "errors", .letter = 'e', .help = "Show only the calls that fail"},
    [ENTRIES] = {.name = "entries", .help = "Also show each call as it starts, to find one that hangs or crashes"},
    [JSON] = {.name = "json", .help = "Write one JSON object a line"},
    {0},
};

const ToolCommand trace_command = {
    .name = "trace",
    .summary = "Show the OpenCL calls that a program makes",
    .description =
        "Runs PROGRAM and shows each OpenCL call with its arguments and result, the log of each failed build, "
        "and at the end the objects that were never released. It works with any vendor's driver.",
    .operands = "PROGRAM [ARGS...]",
    .rule = PROGRAM_OPERANDS,
    .options = options,
    .examples =
        (const Explained[]){{"weft trace ./app input.dat", "Show every call"},
                            {"weft trace --errors python3 script.py", "Show what fails, and what leaks"},
                            {"weft trace --json -o calls.jsonl ./app", "Save the calls for another program to read"},
                            {0}},
    .statuses = program_statuses,
    .run = trace,
};
