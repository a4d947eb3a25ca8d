// Time by source line. The journal is in order, so an address or a handle means what it was last recorded to mean.
#include "tools/common/files.h"
#include "tools/common/text.h"
#include "tools/profile/line_table.h"
#include "tools/profile/profile.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Record *record;
    LineTable lines;
    bool is_read;
} Code;

typedef struct {
    Profile *profile;
    LIST(Code) codes;
    json_t *programs;       // the record of each one's source
    json_t *source_numbers; // by path, or by the address of that record
    json_t *lines;          // by kernel, source and line
} Annotator;

static Span record_span(const Record *record) { return (Span){record->text, record->text_size}; }

static const char *program_key(const Record *record) {
    return TEXT("%" PRIu32 " %" PRIu64, record->process, record->object);
}

static const LineTable *lines_around(Annotator *annotator, const Record *record) {
    for (uint32_t i = annotator->codes.count; i--;) {
        Code *code = &annotator->codes.items[i];
        if (code->record->process != record->process || !object_contains(record_span(code->record), record->value))
            continue;
        if (!code->is_read) code->lines = read_line_table(record_span(code->record));
        code->is_read = true;
        return &code->lines;
    }
    return NULL;
}

// The program's own text has a name in angle brackets. Any other is a header, which is read from its file.
static json_int_t source_number(Annotator *annotator, const Record *record, const char *file) {
    const Record *own = *basename(file) == '<' ? table_get(annotator->programs, program_key(record)) : NULL;
    const char *key = own ? TEXT("%p", (const void *)own) : file;
    json_t *number = json_object_get(annotator->source_numbers, key), *sources = annotator->profile->sources;
    if (number) return json_integer_value(number);
    struct stat status;
    Span text = own                                               ? record_span(own)
                : !stat(file, &status) && S_ISREG(status.st_mode) ? try_read_file(file)
                                                                  : (Span){0};
    json_object_set_nocheck(annotator->source_numbers, key, json_integer((json_int_t)json_array_size(sources)));
    json_array_append(sources, json_pack("{s:o, s:o}", "name", json_text(own ? "<source>" : file), "text",
                                         json_textn(text.data, text.size)));
    return (json_int_t)json_array_size(sources) - 1;
}

static void add_to(json_t *record, const char *key, uint64_t amount) {
    json_t *total = json_object_get(record, key);
    if (total)
        json_integer_set(total, json_integer_value(total) + (json_int_t)amount);
    else
        json_object_set(record, key, json_integer((json_int_t)amount));
}

static json_t *kernel_record(Annotator *annotator, const char *name) {
    json_t *kernel = json_object_get(annotator->profile->kernel_lines, name);
    if (!kernel)
        json_object_set_nocheck(annotator->profile->kernel_lines, name,
                                kernel = json_pack("{s:i, s:[]}", "samples", 0, "lines"));
    return kernel;
}

static json_t *line_record(Annotator *annotator, const Record *record, Place place) {
    json_int_t source = source_number(annotator, record, place.file);
    const char *key = TEXT("%lld %" PRIu32 " %s", source, place.line, record->text);
    json_t *line = json_object_get(annotator->lines, key);
    if (line) return line;
    line = json_pack("{s:I, s:I, s:i}", "source", source, "line", (json_int_t)place.line, "samples", 0);
    json_object_set_nocheck(annotator->lines, key, line);
    json_array_append(json_object_get(kernel_record(annotator, record->text), "lines"), line);
    return line;
}

static void add_sample(Annotator *annotator, const Record *record) {
    const LineTable *table = lines_around(annotator, record);
    Place place = table ? place_at(table, record->value) : (Place){0};
    add_to(kernel_record(annotator, record->text), "samples", 1);
    if (place.file) add_to(line_record(annotator, record, place), "samples", 1);
}

void annotate(Profile *profile, const Journal *journal) {
    Annotator annotator = {
        .profile = profile, .programs = json_object(), .source_numbers = json_object(), .lines = json_object()};
    profile->kernel_lines = json_object();
    profile->sources = json_array();
    for (const Record *record = NULL; (record = next_record(journal, record));) {
        if (record->kind == RECORD_SOURCE) table_put(annotator.programs, program_key(record), record);
        if (record->kind == RECORD_CODE) PUSH(&tool_arena, annotator.codes, {.record = record});
        if (record->kind == RECORD_SAMPLE) add_sample(&annotator, record);
    }
}
