// Prints findings as a compiler prints errors, and records them for `weft check`.
#include "core/program/program.h"
#include "devices/cpu/check/group.h"
#include "os/file.h"
#include "os/os.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {[FINDING_BOUNDS] = "out of bounds",
                                         [FINDING_RACE] = "data race",
                                         [FINDING_UNINITIALISED] = "uninitialised read",
                                         [FINDING_BARRIER] = "divergent barrier"};

static Phrase list_ids(const Group *group, const Fiber *fiber, const char *before, const char *after) {
    Phrase phrase;
    char *end = phrase.text + sprintf(phrase.text, "%s", before);
    for (uint64_t d = 0; d < group->launch.work_dim; d++)
        end += sprintf(end, d ? ",%" PRIu64 : "%" PRIu64, fiber->item.ids.global_id[d]);
    sprintf(end, "%s", after);
    return phrase;
}

Phrase name_item(const Group *group, const Fiber *fiber) { return list_ids(group, fiber, "work-item (", ")"); }

Phrase name_site(const Site *site) {
    Phrase phrase = {"<unknown line>"};
    if (site->line) snprintf(phrase.text, sizeof phrase.text, "%s:%" PRIu64, site->file, site->line);
    return phrase;
}

static void record(const char *const fields[FIELD_COUNT]) {
    const char *path = os_setting(FINDINGS_VARIABLE);
    if (!path) return;
    Bytes text = {0};
    for (int i = 0; i < FIELD_COUNT; i++) bytes_printf(&text, "%s%c", fields[i] ? fields[i] : "", 0);
    if (!text.failed) os_append_to_file(path, bytes_span(&text), false);
    bytes_free(&text);
}

void report_checked_launch(void) {
    static atomic_bool is_done;
    if (!atomic_exchange(&is_done, true)) record((const char *[FIELD_COUNT]){0});
}

// Source that an application passes has no file to look the line up in.
static void quote_line(Bytes *out, cl_program program, const Site *site) {
    enum { LONGEST = 200 };
    const char *line = !strcmp(site->file, "<source>") ? program_source(program).data : NULL;
    for (uint64_t number = 1; line && number < site->line; number++)
        if ((line = strchr(line, '\n'))) line++;
    if (!line) return;
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    bytes_printf(out, "%5" PRIu64 " | %.*s\n", site->line, length < LONGEST ? (int)length : LONGEST, line);
}

void report_finding(const Group *group, const Fiber *fiber, Site *site, FindingKind kind, const char *memory,
                    const char *format, ...) {
    if (atomic_fetch_or(&site->reported, UINT64_C(1) << kind) >> kind & 1) return;
    const KernelLaunch *launch = group->shared->kernel;
    char message[4 * sizeof(Phrase)], line[sizeof(Phrase)];
    int length = snprintf(message, sizeof message, "%s ", name_item(group, fiber).text);
    va_list args;
    va_start(args, format);
    vsnprintf(message + length, sizeof message - length, format, args);
    va_end(args);

    Bytes text = {0};
    bytes_printf(&text, "%s: %s in kernel '%s': %s\n", name_site(site).text, kind_names[kind], launch->code->info->name,
                 message);
    quote_line(&text, launch->program, site);
    os_write_all(os_error_output(), text.data, text.size);
    bytes_free(&text);
    snprintf(line, sizeof line, "%" PRIu64, site->line);
    record((const char *[FIELD_COUNT]){kind_names[kind], launch->code->info->name, site->file, line,
                                       list_ids(group, fiber, "", "").text, memory, message});
}
