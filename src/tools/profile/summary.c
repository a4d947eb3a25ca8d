// The totals, as JSON and as a table.
#include "os/os.h"
#include "os/path.h"
#include "tools/common/text.h"
#include "tools/profile/profile.h"

#include <string.h>

enum { MAX_TABLE_ROWS = 15, MAX_HOT_KERNELS = 3, MAX_HOT_LINES = 5, NAME_WIDTH = 32, MIN_SAMPLES = 10 };

const char *kind_name(RecordKind kind) {
    static const char *const names[] = {[RECORD_KERNEL] = "kernels",
                                        [RECORD_TRANSFER] = "transfers",
                                        [RECORD_WAIT] = "waits",
                                        [RECORD_BUILD] = "builds"};
    return names[kind];
}

static int compare_descending(const void *a, const void *b, void *key) {
    double first = number_of(*(json_t *const *)a, key), second = number_of(*(json_t *const *)b, key);
    return (first < second) - (first > second);
}

static void sort_by(json_t *array, const char *key) {
    size_t count = json_array_size(array);
    json_t **items = NEW(&tool_arena, json_t *, count + 1);
    for (size_t i = 0; i < count; i++) items[i] = json_incref(json_array_get(array, i));
    os_sort(items, count, sizeof *items, compare_descending, (void *)key);
    for (size_t i = 0; i < count; i++) json_array_set(array, i, items[i]);
}

static json_t *describe(const Profile *profile, const Activity *activity) {
    json_t *record =
        json_pack("{s:O, s:I, s:f, s:f, s:f}", "name", activity->name, "count", (json_int_t)activity->count, "total_ms",
                  activity->total_ns / 1e6, "min_ms", activity->least_ns / 1e6, "max_ms", activity->most_ns / 1e6);
    if (activity->kind == RECORD_TRANSFER) json_object_set(record, "bytes", json_integer((json_int_t)activity->bytes));
    json_t *lines = activity->kind == RECORD_KERNEL
                        ? json_object_get(profile->kernel_lines, json_string_value(activity->name))
                        : NULL;
    if (lines) json_object_update(record, lines), sort_by(json_object_get(lines, "lines"), "samples");
    return record;
}

json_t *summarise(const Profile *profile) {
    json_t *summary = json_pack("{s:o, s:f, s:I, s:b}", "command", json_text(profile->command_line), "wall_ms",
                                profile->wall_ns / 1e6, "unfinished_commands", (json_int_t)profile->unfinished,
                                "truncated", profile->overflowed);
    for (RecordKind kind = RECORD_KERNEL; kind <= RECORD_BUILD; kind++) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < profile->activities.count; i++)
            if (profile->activities.items[i]->kind == kind)
                json_array_append(list, describe(profile, profile->activities.items[i]));
        sort_by(list, "total_ms");
        json_object_set(summary, kind_name(kind), list);
    }
    json_object_set(summary, "sources", profile->sources);
    return summary;
}

static const char *name_of(const json_t *record) { return json_string_value(json_object_get(record, "name")); }

static const char *lanes_text(const json_t *record) {
    return json_object_get(record, "lanes_active")
               ? TEXT("%.0f%% of lanes active", 100 * number_of(record, "lanes_active"))
               : "";
}

static void print_section(FILE *out, const char *title, const json_t *list, double wall_ms) {
    size_t count = json_array_size(list);
    if (count)
        fprintf(out, "\n%s\n",
                painted(out, BOLD,
                        TEXT("%-*s %8s %11s %11s %7s", NAME_WIDTH, title, "Count", "Total ms", "Mean ms", "Of run")));
    for (size_t i = 0; i < count && i < MAX_TABLE_ROWS; i++) {
        const json_t *row = json_array_get(list, i);
        double total = number_of(row, "total_ms"), calls = number_of(row, "count"), bytes = number_of(row, "bytes");
        const char *extra = bytes > 0 ? size_text(bytes) : lanes_text(row), *name = name_of(row);
        if (strlen(name) > NAME_WIDTH) fprintf(out, "%s\n", name), name = "";
        fprintf(out, "%-*s %8.0f %11.3f %11.3f %6.1f%%%s%s\n", NAME_WIDTH, name, calls, total, total / calls,
                100 * total / wall_ms, *extra ? "  " : "", extra);
    }
    if (count > MAX_TABLE_ROWS) fprintf(out, "and %zu more\n", count - MAX_TABLE_ROWS);
}

static const char *source_line(const json_t *source, long number) {
    const char *text = json_string_value(json_object_get(source, "text"));
    while (*text && --number > 0) text += strcspn(text, "\n"), text += *text != 0;
    text += strspn(text, " \t");
    return TEXT("%.*s", (int)strcspn(text, "\r\n\033"), text);
}

static void print_hot_lines(FILE *out, const Profile *profile, const json_t *kernel) {
    const json_t *lines = json_object_get(kernel, "lines");
    double samples = number_of(kernel, "samples");
    if (samples < MIN_SAMPLES || !json_array_size(lines)) return;
    fprintf(out, "\n%s\n",
            painted(out, BOLD, TEXT("  Time  Lanes  Line  %s, from %.0f samples", name_of(kernel), samples)));
    for (size_t i = 0; i < json_array_size(lines) && i < MAX_HOT_LINES; i++) {
        const json_t *line = json_array_get(lines, i),
                     *source = json_array_get(profile->sources, (size_t)number_of(line, "source"));
        const char *lanes =
            json_object_get(line, "lanes_active") ? TEXT("%.0f%%", 100 * number_of(line, "lanes_active")) : "";
        long number = (long)number_of(line, "line");
        if (number_of(line, "samples") == 0) break;
        fprintf(out, "%5.1f%% %6s %5ld  %s%.90s\n", 100 * number_of(line, "samples") / samples, lanes, number,
                *name_of(source) == '<' ? "" : TEXT("%s: ", os_base_name(name_of(source))),
                source_line(source, number));
    }
}

void print_table(FILE *out, const Profile *profile, const json_t *summary) {
    static const struct {
        const char *title;
        RecordKind kind;
    } sections[] = {{"Kernel", RECORD_KERNEL},
                    {"Transfer", RECORD_TRANSFER},
                    {"Build", RECORD_BUILD},
                    {"Host waiting in", RECORD_WAIT}};
    double wall_ms = number_of(summary, "wall_ms");
    fprintf(out, "\nThe program ran for %.1f ms.\n", wall_ms);
    for (unsigned i = 0; i < COUNT_OF(sections); i++)
        print_section(out, sections[i].title, json_object_get(summary, kind_name(sections[i].kind)), wall_ms);
    const json_t *kernels = json_object_get(summary, kind_name(RECORD_KERNEL));
    for (size_t i = 0; i < json_array_size(kernels) && i < MAX_HOT_KERNELS; i++)
        print_hot_lines(out, profile, json_array_get(kernels, i));
    if (profile->unfinished)
        fprintf(out, "\n%llu commands have no time: they failed, or had not finished.\n",
                (unsigned long long)profile->unfinished);
    if (profile->overflowed)
        fprintf(out, "\nThe profile is cut short: it holds at most %s of records.\n", size_text(JOURNAL_BYTES));
}
