// Time and lanes by source line. The journal is in order, so an address or a handle means what it was last said to.
#include "abi/binary.h"
#include "abi/profiler.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/text.h"
#include "tools/profile/line_table.h"
#include "tools/profile/profile.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const Record *record;
    LineTable lines;
    bool has_lines;
    const Record *first_lanes;
    LaneCounter *lanes; // of all threads
    const Record *source;
    uint64_t source_hash;
} LoadedCode;

typedef struct {
    const char *name; // of its kernel
    json_int_t source, number, samples;
    double offered, idle; // lanes times instructions
} Line;

typedef struct {
    double weight, active;
} Mean;

typedef struct {
    Profile *profile;
    LIST(LoadedCode *) codes;
    LIST(Line *) lines;
    json_t *programs;       // the record of each one's source
    json_t *source_numbers; // by the identity of a file or of such a record
    json_t *lines_by_place;
} Annotator;

static Span record_span(const Record *record) { return (Span){record->text, record->text_size}; }

static const char *program_key(const Record *record) {
    return TEXT("%" PRIu32 " %" PRIu64, record->process, record->object);
}

static LoadedCode *code_around(Annotator *annotator, const Record *record) {
    for (uint32_t i = annotator->codes.count; i--;) {
        LoadedCode *code = annotator->codes.items[i];
        if (code->record->process != record->process || !object_contains(record_span(code->record), record->value))
            continue;
        if (!code->has_lines) code->lines = read_line_table(record_span(code->record));
        code->has_lines = true;
        if (!code->source && (code->source = table_get(annotator->programs, program_key(record))))
            code->source_hash = content_hash(record_span(code->source));
        return code;
    }
    return NULL;
}

// The program's own text has a name in angle brackets. Any other is a header, which is read from its file.
static json_int_t source_number(Annotator *annotator, const LoadedCode *code, const char *file) {
    const Record *own = *os_base_name(file) == '<' ? code->source : NULL;
    FileStatus status = os_file_status(file);
    bool exists = !own && status.is_regular;
    const char *key = own      ? TEXT("%" PRIx64, code->source_hash)
                      : exists ? TEXT("%" PRIu64 " %" PRIu64, status.device, status.inode)
                               : os_base_name(file);
    json_t *number = json_object_get(annotator->source_numbers, key), *sources = annotator->profile->sources;
    if (number) return json_integer_value(number);
    Span text = own ? record_span(own) : exists ? try_read_file(file) : (Span){0};
    json_object_set_nocheck(annotator->source_numbers, key, json_integer((json_int_t)json_array_size(sources)));
    json_array_append(sources, json_pack("{s:o, s:o}", "name", json_text(own ? "<source>" : file), "text",
                                         json_textn(text.data, text.size)));
    return (json_int_t)json_array_size(sources) - 1;
}

static Line *line_at(Annotator *annotator, const LoadedCode *code, const char *kernel, SourcePlace place) {
    json_int_t source = source_number(annotator, code, place.file);
    const char *key = TEXT("%lld %" PRIu32 " %s", source, place.line, kernel);
    Line *line = table_get(annotator->lines_by_place, key);
    if (line) return line;
    line = NEW(&tool_arena, Line, 1);
    *line = (Line){.name = kernel, .source = source, .number = place.line};
    table_put(annotator->lines_by_place, key, line);
    PUSH(&tool_arena, annotator->lines, line);
    return line;
}

static json_t *kernel_record(Annotator *annotator, const char *name) {
    json_t *kernels = annotator->profile->kernel_lines, *kernel = json_object_get(kernels, name);
    if (!kernel) json_object_set_nocheck(kernels, name, kernel = json_pack("{s:i, s:[]}", "samples", 0, "lines"));
    return kernel;
}

static void add_sample(Annotator *annotator, const Record *record) {
    const LoadedCode *code = code_around(annotator, record);
    SourcePlace place = code ? place_at(&code->lines, record->value) : (SourcePlace){0};
    json_t *samples = json_object_get(kernel_record(annotator, record->text), "samples");
    json_integer_set(samples, json_integer_value(samples) + 1);
    if (place.file) line_at(annotator, code, record->text, place)->samples++;
}

static size_t counter_count(const Record *record) {
    return (record->text_size - padded_text(strlen(record->text))) / sizeof(LaneCounter);
}

static void add_lanes(Annotator *annotator, const Record *record) {
    LoadedCode *code = code_around(annotator, record);
    if (!code) return;
    if (!code->lanes) code->first_lanes = record, code->lanes = NEW(&tool_arena, LaneCounter, counter_count(record));
    const LaneCounter *counters = (const LaneCounter *)(record->text + padded_text(strlen(record->text)));
    for (size_t i = 0; i < counter_count(code->first_lanes) && i < counter_count(record); i++) {
        code->lanes[i].offered += counters[i].offered;
        code->lanes[i].idle += counters[i].idle;
    }
}

static void share_lanes_out(Annotator *annotator, const LoadedCode *code) {
    Span table = object_section(record_span(code->record), LANE_TABLE_SECTION);
    for (char *rest = code->lanes && table.data ? TEXT("%s", table.data) : NULL, *row;
         (row = next_field(&rest, '\n'));) {
        unsigned long counter = strtoul(row, &row, 10), weight = strtoul(row, &row, 10),
                      number = strtoul(row, &row, 10);
        if (!*row || counter >= counter_count(code->first_lanes) || !code->lanes[counter].offered) continue;
        Line *line = line_at(annotator, code, code->first_lanes->text, (SourcePlace){row + 1, number});
        line->offered += (double)weight * code->lanes[counter].offered;
        line->idle += (double)weight * code->lanes[counter].idle;
    }
}

// A kernel's share is the mean of its lines', by their time. If it ran too briefly to be sampled, by their work.
static void describe_lines(Annotator *annotator) {
    enum { MIN_SAMPLES = 20 };
    json_t *means = json_object();
    for (uint32_t i = 0; i < annotator->lines.count; i++) {
        const Line *line = annotator->lines.items[i];
        json_t *kernel = kernel_record(annotator, line->name);
        json_t *record =
            json_pack("{s:I, s:I, s:I}", "source", line->source, "line", line->number, "samples", line->samples);
        json_array_append(json_object_get(kernel, "lines"), record);
        if (line->offered == 0) continue;
        double active = 1 - line->idle / line->offered,
               weight = number_of(kernel, "samples") >= MIN_SAMPLES ? (double)line->samples : line->offered;
        json_object_set(record, "lanes_active", json_real(active));
        Mean *mean = table_get(means, line->name);
        if (!mean) table_put(means, line->name, mean = NEW(&tool_arena, Mean, 1));
        mean->weight += weight;
        mean->active += weight * active;
        if (mean->weight > 0) json_object_set(kernel, "lanes_active", json_real(mean->active / mean->weight));
    }
}

void annotate(Profile *profile, const Journal *journal) {
    Annotator annotator = {.profile = profile,
                           .programs = json_object(),
                           .source_numbers = json_object(),
                           .lines_by_place = json_object()};
    profile->kernel_lines = json_object();
    profile->sources = json_array();
    for (const Record *record = NULL; (record = next_record(journal, record));) {
        if (record->kind == RECORD_SOURCE) table_put(annotator.programs, program_key(record), record);
        if (record->kind == RECORD_CODE)
            PUSH(&tool_arena, annotator.codes,
                 arena_copy(&tool_arena, &(LoadedCode){.record = record}, sizeof(LoadedCode)));
        if (record->kind == RECORD_SAMPLE) add_sample(&annotator, record);
        if (record->kind == RECORD_LANES) add_lanes(&annotator, record);
    }
    for (uint32_t i = 0; i < annotator.codes.count; i++) share_lanes_out(&annotator, annotator.codes.items[i]);
    describe_lines(&annotator);
}
