#include "tools/replay/report.h"

#include "tools/replay/run.h"

#include <string.h>

enum { TIME_WIDTH = 14, VERDICT_WIDTH = 7, MAX_DETAILS = 12 };

static const char *cell(const char *figure, const json_t *answer, bool is_last) {
    const char *verdict = TEXT("%-*s", is_last ? 0 : VERDICT_WIDTH, text_of(answer, "verdict"));
    return TEXT("%*s %s", TIME_WIDTH, figure, painted(stdout, is_trouble(answer) ? RED : GREEN, verdict));
}

// Files may have been recorded on different devices, so the columns may change.
static void print_heading(Table *table, Devices devices) {
    const char *legend = "", *titles = "";
    for (uint32_t i = 0; i < devices.count; i++) {
        legend = TEXT("%sDevice %u: %s\n", legend, i + 1, device_title(&devices.items[i]));
        titles = TEXT("%s%*s", titles, TIME_WIDTH + (i ? VERDICT_WIDTH + 1 : 0), TEXT("Device %u", i + 1));
    }
    if (!devices.count || (table->heading && !strcmp(legend, table->heading))) return;
    printf("%s%s\n", table->heading = legend,
           painted(stdout, BOLD, TEXT("%-*s%s", table->name_width, "Launch", titles)));
}

static void print_details(const char *where, const json_t *answer) {
    const json_t *differences = json_object_get(answer, "differences");
    char *error = text_of(answer, "error") ? TEXT("%s", text_of(answer, "error")) : NULL;
    while (error && ends_with(error, "\n")) error[strlen(error) - 1] = 0;
    if (error) printf("  %s%s\n", where, replaced(error, "\n", "\n    | "));
    for (size_t i = 0; i < json_array_size(differences) && i < MAX_DETAILS; i++)
        printf("  %s%s\n", where, text_of(json_array_get(differences, i), "text"));
    if (json_array_size(differences) > MAX_DETAILS)
        printf("  %sand %zu more\n", where, json_array_size(differences) - MAX_DETAILS);
}

void print_launch(Table *table, const char *name, Devices devices, const json_t *answers) {
    const json_t *answer, *worst = NULL;
    const char *cells = "";
    size_t i, count = json_array_size(answers);
    json_array_foreach(answers, i, answer) {
        if (!worst || !is_trouble(worst)) worst = answer;
        const json_t *time = json_object_get(answer, "milliseconds");
        cells = TEXT("%s%s", cells, cell(time ? TEXT("%.4f ms", json_number_value(time)) : "", answer, i + 1 == count));
    }
    if (table->is_quiet && !is_trouble(worst)) return;
    print_heading(table, devices);
    printf("%-*s%s\n", table->name_width, name, devices.count ? cells : cell(TEXT("%zu variants", count), worst, true));
    json_array_foreach(answers, i, answer) {
        print_details(!devices.count ? TEXT("%s: ", text_of(answer, "on"))
                      : count > 1    ? TEXT("device %zu: ", i + 1)
                                     : "",
                      answer);
    }
    fflush(stdout);
}
