// What a journal says, and the forms in which `weft profile` gives it out.
#pragma once

#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/layer/journal.h"

// The commands, builds or waits of one name.
typedef struct {
    RecordKind kind;
    json_t *name;
    uint32_t index; // in the order of first appearance
    uint64_t count, total_ns, least_ns, most_ns, bytes;
} Activity;

// A thread or a queue. Intervals that overlap go to different rows of it.
typedef struct {
    const char *name;
    uint32_t process;
    int64_t clock_offset; // from its clock to the host's
    bool has_offset;
    uint32_t first_row, row_count;
    uint64_t *row_ends;
} Track;

typedef struct {
    const Activity *activity;
    Track *track;
    uint64_t start_ns, duration_ns; // from the program's start
    uint32_t row;                   // in its track
} Interval;

typedef struct {
    const char *command_line;
    uint64_t start_ns, wall_ns;
    LIST(Activity *) activities;
    LIST(Track *) tracks;
    LIST(Interval) intervals; // in order of start
    uint64_t unfinished;      // commands with no times
    bool overflowed;
    json_t *kernel_lines; // by kernel name, as `annotate` makes it
    json_t *sources;      // each has a "name" and a "text"
} Profile;

// Returns the record after `record`, or the first after NULL, or NULL at the end.
const Record *next_record(const Journal *journal, const Record *record);
void read_activities(Profile *profile, const Journal *journal);
// Shares each kernel's samples and lane counts out among its source lines.
void annotate(Profile *profile, const Journal *journal);

const char *kind_name(RecordKind kind);
json_t *summarise(const Profile *profile);
void print_table(FILE *out, const Profile *profile, const json_t *summary);
void write_perfetto(const char *path, const Profile *profile);
void write_page(const char *path, const Profile *profile, json_t *summary);

// The maps here are from text to anything, in a JSON object.
static inline void *table_get(const json_t *table, const char *key) {
    return (void *)(uintptr_t)json_integer_value(json_object_get(table, key));
}

static inline void table_put(json_t *table, const char *key, const void *value) {
    json_object_set_nocheck(table, key, json_integer((json_int_t)(uintptr_t)value));
}
