// weft profile
#include "tools/cli/command.h"
#include "os/os.h"
#include "os/pages.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/layer_settings.h"
#include "tools/common/process.h"
#include "tools/profile/profile.h"

#include <errno.h>
#include <string.h>

enum { OUTPUT, JSON };

static const Journal *create_journal(void) {
    char name[OS_SHARED_NAME_BYTES];
    const Journal *journal = os_share_memory(JOURNAL_BYTES, name);
    if (!journal) fail("cannot make the journal: %s", strerror(errno));
    os_set_variable(LAYER_PROFILE_VARIABLE, name);
    return journal;
}

// A run may be long, so a bad path is refused before it.
static void check_writable(const char *path) {
    if (!path || !strcmp(path, "-") || os_may_write(path)) return;
    if (errno != ENOENT || !os_may_write(folder_of(path))) fail("cannot write %s: %s", path, strerror(errno));
}

static int profile(const Arguments *arguments) {
    const char *name = option_value(arguments, OUTPUT), *json = option_value(arguments, JSON);
    if (json && !*json) json = "-";
    name = !name                      ? "weft-profile"
           : ends_with(name, ".html") ? TEXT("%.*s", (int)(strlen(name) - strlen(".html")), name)
                                      : name;
    const char *page = TEXT("%s.html", name), *trace = TEXT("%s.perfetto.json", name);
    check_writable(page), check_writable(trace), check_writable(json);
    Profile profile = {.command_line = shell_quoted(arguments->operands[0])};
    for (char **word = arguments->operands + 1; *word; word++)
        profile.command_line = TEXT("%s %s", profile.command_line, shell_quoted(*word));

    const Journal *journal = create_journal();
    enable_layer();
    profile.start_ns = os_now_ns();
    int status = run_program(arguments->operands);
    profile.wall_ns = os_now_ns() - profile.start_ns;
    if (!check_layer_was_loaded(arguments->operands[0])) return status;

    read_activities(&profile, journal);
    annotate(&profile, journal);
    json_t *summary = summarise(&profile);
    print_table(stderr, &profile, summary);
    write_page(page, &profile, summary);
    write_perfetto(trace, &profile);
    fprintf(stderr, "\nOpen %s in a browser, or %s in Perfetto.\n", page, trace);
    if (json) {
        FILE *out = create_file(json);
        print_json(out, summary);
        close_file(out, json);
    }
    return status;
}

static const Option options[] = {
    [OUTPUT] = {.name = "output",
                .letter = 'o',
                .value = "NAME",
                .help = "Write NAME.html and NAME.perfetto.json. The default is weft-profile"},
    [JSON] = {.name = "json",
              .value = "FILE",
              .value_is_optional = true,
              .help = "Also write the totals and the lines as JSON, to FILE or else to standard output"},
    {0},
};

const ToolCommand profile_command = {
    .name = "profile",
    .summary = "Show where a program's OpenCL time goes",
    .description =
        "Runs PROGRAM and shows its time by kernel, transfer and build, on any vendor's driver. On Weft it also shows "
        "the time of each source line and the share of vector lanes that do work. It prints a table on standard error, "
        "and writes a Perfetto trace and a page with a timeline and annotated source.",
    .operands = "PROGRAM [ARGS...]",
    .rule = PROGRAM_OPERANDS,
    .options = options,
    .examples = (const Explained[]){{"weft profile ./app input.dat", "Print the table, and write weft-profile.html"},
                                    {"weft profile -o before --json=before.json ./app",
                                     "Keep a run to compare with a later one"},
                                    {0}},
    .statuses = program_statuses,
    .run = profile,
};
