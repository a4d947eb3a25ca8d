// weft check
#include "abi/serial.h"
#include "os/os.h"
#include "tools/cli/command.h"
#include "tools/common/files.h"
#include "tools/common/process.h"
#include "tools/common/text.h"

#include <string.h>

enum { JSON };

static json_t *ids_of(const char *text) {
    json_t *ids = json_array();
    for (char *end; *text; text = end + (*end != 0)) json_array_append_new(ids, json_integer(strtoll(text, &end, 10)));
    return ids;
}

static json_t *describe(const char *const *fields) {
    return json_pack("{so so so sI so so so}", "kind", json_text(fields[FIELD_KIND]), "kernel",
                     json_text(fields[FIELD_KERNEL]), "file", json_text(fields[FIELD_FILE]), "line",
                     (json_int_t)strtoll(fields[FIELD_LINE], NULL, 10), "work_item", ids_of(fields[FIELD_ITEM]),
                     "memory", json_text(fields[FIELD_MEMORY]), "message", json_text(fields[FIELD_MESSAGE]));
}

static json_t *findings_in(Span records) {
    json_t *findings = json_array();
    const char *fields[FIELD_COUNT];
    unsigned count = 0;
    for (const char *text = records.data; text < records.data + records.size; text += strlen(text) + 1) {
        fields[count++] = text;
        count %= FIELD_COUNT;
        if (!count && *fields[FIELD_KIND]) json_array_append_new(findings, describe(fields));
    }
    return findings;
}

static int check(const Arguments *arguments) {
    const char *json = option_value(arguments, JSON), *path = TEXT("%s/findings", temporary_folder());
    if (json && !*json) json = "-";
    FILE *out = json ? create_file(json) : NULL;
    write_file(path, (Span){"", 0});
    os_set_variable(CHECK_VARIABLE, "1");
    os_set_variable(FINDINGS_VARIABLE, path);
    use_only_weft();
    int status = run_program(arguments->operands);

    Span records = read_file(path);
    json_t *findings = findings_in(records);
    size_t count = json_array_size(findings);
    if (!records.size)
        complain("%s ran no kernel on Weft, so nothing was checked", arguments->operands[0]);
    else
        complain("%s", count ? painted(stderr, RED, TEXT("%zu finding%s", count, count == 1 ? "" : "s"))
                             : painted(stderr, GREEN, "no findings"));
    if (out) {
        print_json(out, json_pack("{so}", "findings", findings));
        close_file(out, json);
    }
    return status ? status : count != 0;
}

static const Option options[] = {
    [JSON] = {.name = "json",
              .value = "FILE",
              .value_is_optional = true,
              .help = "Also write the findings as JSON, to FILE or else to standard output"},
    {0},
};

const ToolCommand check_command = {
    .name = "check",
    .summary = "Find wild accesses, races and divergent barriers in kernels",
    .description =
        "Runs PROGRAM on Weft with its kernels instrumented. It reports accesses out of bounds, data races within a "
        "work-group, divergent barriers and reads of uninitialised local memory, each with its source line, work-item "
        "and buffer. An access out of bounds is skipped, and fails its command's event.",
    .operands = "PROGRAM [ARGS...]",
    .rule = PROGRAM_OPERANDS,
    .options = options,
    .examples = (const Explained[]){{"weft check ./app input.dat", "Print each finding as it is made"},
                                    {"weft check --json=findings.json ctest", "Check all the programs of a test suite"},
                                    {0}},
    .statuses = (const Explained[]){{"0", "PROGRAM succeeded, and nothing was found"},
                                    {"1", "PROGRAM succeeded, but there are findings"},
                                    {"2", "The options are wrong"},
                                    {"126, 127", "PROGRAM cannot be run, or was not found"},
                                    {"other", "That of PROGRAM, or 128 plus the signal that ended it"},
                                    {0}},
    .run = check,
};
