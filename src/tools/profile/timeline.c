// The timeline, for Perfetto and as a page. There may be millions of intervals, so they are printed one by one.
#include "tools/common/files.h"
#include "tools/profile/profile.h"

#include <inttypes.h>

enum { MAX_PAGE_INTERVALS = 200000 };

EMBED(page_template, "profile/page.html");

static const char *json_source(const json_t *value) {
    return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(10));
}

// The format is Chrome's Trace Event Format, which Perfetto opens.
void write_perfetto(const char *path, const Profile *profile) {
    FILE *out = create_file(path);
    const char *separator = "", **names = NEW(&tool_arena, const char *, profile->activities.count + 1);
    for (uint32_t i = 0; i < profile->activities.count; i++) names[i] = json_source(profile->activities.items[i]->name);
    fputs("{\"traceEvents\":[", out);
    for (uint32_t i = 0; i < profile->tracks.count; i++) {
        const Track *track = profile->tracks.items[i];
        for (uint32_t row = 0; row < track->row_count; row++, separator = ",")
            fprintf(out,
                    "%s\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
                    ",\"args\":{\"name\":\"%s\"}}",
                    separator, track->process, track->first_row + row + 1, track->name);
    }
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const Interval *interval = &profile->intervals.items[i];
        fprintf(out,
                ",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
                ",\"ts\":%.3f,\"dur\":%.3f}",
                names[interval->activity->index], kind_name(interval->activity->kind), interval->track->process,
                interval->track->first_row + interval->row + 1, interval->start_ns / 1e3, interval->duration_ns / 1e3);
    }
    fputs("\n]}\n", out);
    close_file(out, path);
}

static json_t *timeline_of(const Profile *profile) {
    json_t *rows = json_array(), *activities = json_array(), *intervals = json_array();
    for (uint32_t i = 0; i < profile->tracks.count; i++)
        for (uint32_t row = 0; row < profile->tracks.items[i]->row_count; row++)
            json_array_append(rows, json_string(row ? "" : profile->tracks.items[i]->name));
    for (uint32_t i = 0; i < profile->activities.count; i++)
        json_array_append(activities, json_pack("[Os]", profile->activities.items[i]->name,
                                                kind_name(profile->activities.items[i]->kind)));
    for (uint32_t i = 0; i < profile->intervals.count && i < MAX_PAGE_INTERVALS; i++) {
        const Interval *interval = &profile->intervals.items[i];
        json_array_append(intervals,
                          json_pack("[iiII]", interval->track->first_row + interval->row, interval->activity->index,
                                    (json_int_t)interval->start_ns, (json_int_t)interval->duration_ns));
    }
    return json_pack("{s:o, s:o, s:o, s:i}", "rows", rows, "activities", activities, "intervals", intervals, "total",
                     profile->intervals.count);
}

void write_page(const char *path, const Profile *profile, json_t *summary) {
    json_t *data = json_copy(summary);
    json_object_set(data, "timeline", timeline_of(profile));
    FILE *out = create_file(path);
    // With no "<", nothing in the data can end its script element.
    fputs(replaced(page_template, "@DATA@", replaced(json_source(data), "<", "\\u003c")), out);
    close_file(out, path);
}
