// Totals and a timeline from the journal.
#include "tools/common/text.h"
#include "tools/profile/profile.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ROWS = 64, MAX_BUILD_NAME = 60 };

typedef struct {
    Profile *profile;
    json_t *activities, *tracks;
    unsigned queue_count;
} ActivityReader;

const Record *next_record(const Journal *journal, const Record *record) {
    uint64_t offset = record ? (const char *)record - journal->records + record_bytes(record->text_size) : 0;
    if (offset >= journal->used || offset + sizeof *record > sizeof journal->records) return NULL;
    record = (const Record *)(journal->records + offset);
    return record->process && offset + record_bytes(record->text_size) <= sizeof journal->records ? record : NULL;
}

static const char *activity_name(const Record *record) {
    if (record->kind != RECORD_BUILD) return record->text;
    if (!*record->text) return "(no kernels)";
    return replaced(TEXT("%.*s%s", MAX_BUILD_NAME, record->text, record->text_size > MAX_BUILD_NAME ? "..." : ""), ";",
                    ", ");
}

static Activity *activity_of(ActivityReader *reader, const Record *record) {
    json_t *table = json_array_get(reader->activities, record->kind);
    Activity *activity = table_get(table, record->text);
    if (activity) return activity;
    activity = NEW(&tool_arena, Activity, 1);
    *activity = (Activity){.kind = record->kind,
                           .name = json_text(activity_name(record)),
                           .index = reader->profile->activities.count,
                           .least_ns = UINT64_MAX};
    PUSH(&tool_arena, reader->profile->activities, activity);
    table_put(table, record->text, activity);
    return activity;
}

static Track *track_of(ActivityReader *reader, const Record *record, bool is_queue) {
    char key[64];
    snprintf(key, sizeof key, "%" PRIu32 " %" PRIu64, record->process, is_queue ? record->object : record->thread);
    Track *track = table_get(reader->tracks, key);
    if (track) return track;
    track = NEW(&tool_arena, Track, 1);
    track->name = is_queue ? TEXT("Queue %u", ++reader->queue_count) : TEXT("Thread %" PRIu32, record->thread);
    track->process = record->process;
    track->row_ends = NEW(&tool_arena, uint64_t, MAX_ROWS);
    PUSH(&tool_arena, reader->profile->tracks, track);
    table_put(reader->tracks, key, track);
    return track;
}

static void add_record(ActivityReader *reader, const Record *record) {
    bool is_command = record->kind == RECORD_KERNEL || record->kind == RECORD_TRANSFER;
    if (is_command && !record->ended) {
        reader->profile->unfinished++;
        return;
    }
    Activity *activity = activity_of(reader, record);
    Track *track = track_of(reader, record, is_command);
    uint64_t start = is_command ? record->started : record->start_ns, end = is_command ? record->ended : record->end_ns;
    uint64_t duration = end > start ? end - start : 0;
    activity->count++;
    activity->total_ns += duration;
    activity->bytes += record->value;
    if (duration < activity->least_ns) activity->least_ns = duration;
    if (duration > activity->most_ns) activity->most_ns = duration;
    PUSH(&tool_arena, reader->profile->intervals, {activity, track, start, duration, 0});
    // A command was queued after its call began, so each gives a lower bound on the offset. The best is close.
    int64_t offset = (int64_t)(record->start_ns - record->queued);
    if (is_command && (!track->has_offset || offset > track->clock_offset))
        track->clock_offset = offset, track->has_offset = true;
}

static int compare_starts(const void *a, const void *b) {
    uint64_t first = ((const Interval *)a)->start_ns, second = ((const Interval *)b)->start_ns;
    return (first > second) - (first < second);
}

static void lay_out(Profile *profile) {
    Interval *first = profile->intervals.items;
    if (!first) return;
    Interval *end = first + profile->intervals.count;
    for (Interval *interval = first; interval < end; interval++) {
        uint64_t start = interval->start_ns + interval->track->clock_offset;
        interval->start_ns = start > profile->start_ns ? start - profile->start_ns : 0;
    }
    qsort(first, profile->intervals.count, sizeof *first, compare_starts);
    for (Interval *interval = first; interval < end; interval++) {
        Track *track = interval->track;
        while (interval->row + 1 < MAX_ROWS && track->row_ends[interval->row] > interval->start_ns) interval->row++;
        track->row_ends[interval->row] = interval->start_ns + interval->duration_ns;
        if (interval->row >= track->row_count) track->row_count = interval->row + 1;
    }
    for (uint32_t i = 0, rows = 0; i < profile->tracks.count; i++) {
        profile->tracks.items[i]->first_row = rows;
        rows += profile->tracks.items[i]->row_count;
    }
}

void read_activities(Profile *profile, const Journal *journal) {
    ActivityReader reader = {.profile = profile, .activities = json_array(), .tracks = json_object()};
    for (int kind = 0; kind <= RECORD_BUILD; kind++) json_array_append(reader.activities, json_object());
    for (const Record *record = NULL; (record = next_record(journal, record));)
        if (record->kind >= RECORD_KERNEL && record->kind <= RECORD_BUILD) add_record(&reader, record);
    profile->overflowed = journal->used > sizeof journal->records;
    lay_out(profile);
}
