#include "description.h"

#include <limits.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[TYPE_COUNT] = {
    [TYPE_U8] = {"u8", 1}, [TYPE_U32] = {"u32", 4}, [TYPE_F32] = {"f32", 4}, [TYPE_F64] = {"f64", 8}};

typedef struct {
    Workload *workload;
    const char *path;
    unsigned line;
    char *rest; // of the line
} Reader;

static _Noreturn void expected(const Reader *reader, const char *what, const char *found) {
    fail("%s:%u: expected %s, found '%s'", reader->path, reader->line, what, found);
}

static bool is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static const char *after(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static char *optional_word(Reader *reader) { return strtok_r(NULL, " \t", &reader->rest); }

static char *next_word(Reader *reader) {
    char *word = optional_word(reader);
    if (!word) expected(reader, "another field", "");
    return word;
}

static double to_real(const Reader *reader, const char *word) {
    char *end;
    double value = strtod(word, &end);
    if (end == word || *end) expected(reader, "a number", word);
    return value;
}

static long to_integer(const Reader *reader, const char *word, long least) {
    char *end;
    long value = strtol(word, &end, 10);
    if (end == word || *end || value < least || value > INT_MAX)
        expected(reader, least > 0 ? "a count from 1 to 2147483647" : "a 32-bit integer", word);
    return value;
}

static size_t to_count(const Reader *reader, const char *word) { return to_integer(reader, word, 1); }

// Reads sizes such as 64x64 and returns how many there are.
static cl_uint to_sizes(const Reader *reader, char *word, size_t sizes[3]) {
    cl_uint count = 0;
    while (word && count < 3) sizes[count++] = to_count(reader, strsep(&word, "x"));
    if (word) expected(reader, "at most three dimensions", word);
    return count;
}

static const Buffer *to_buffer(const Reader *reader, const char *name) {
    for (size_t i = 0; i < reader->workload->buffer_count; i++)
        if (is(reader->workload->buffers[i].name, name)) return &reader->workload->buffers[i];
    expected(reader, "the name of an earlier buffer or image", name);
}

static ElementType to_type(const Reader *reader, const char *word) {
    for (ElementType type = TYPE_U8; type < TYPE_COUNT; type++)
        if (is(types[type].name, word)) return type;
    expected(reader, "u8, u32, f32 or f64", word);
}

static size_t next_index(const Reader *reader, size_t *count) {
    if (*count == MAX_ITEMS) fail("%s:%u: more than %d lines of one kind", reader->path, reader->line, MAX_ITEMS);
    return (*count)++;
}

static void read_fill(Reader *reader, Buffer *buffer) {
    const char *word = next_word(reader), *below = after(word, "below:"), *ramp = after(word, "ramp:");
    if (below || ramp) {
        buffer->fill = below ? FILL_BELOW : FILL_RAMP;
        buffer->fill_parameter = to_count(reader, below ? below : ramp);
    } else if (is(word, "random")) {
        buffer->fill = FILL_RANDOM;
    } else if (!is(word, "zero")) {
        expected(reader, "zero, random, below:N or ramp:STEP", word);
    }
    word = optional_word(reader);
    if (word && !is(word, "reset")) expected(reader, "reset", word);
    buffer->reset = word != NULL;
}

static void read_buffer(Reader *reader, bool is_image) {
    Buffer *buffer = &reader->workload->buffers[next_index(reader, &reader->workload->buffer_count)];
    buffer->name = next_word(reader);
    buffer->type = to_type(reader, next_word(reader));
    if (is_image) {
        bool has_format = buffer->type == TYPE_U8 || buffer->type == TYPE_F32;
        if (to_sizes(reader, next_word(reader), buffer->region) != 2 || !has_format)
            expected(reader, "a two-dimensional image of u8 or f32", buffer->name);
        buffer->region[2] = 1;
        buffer->count = buffer->region[0] * buffer->region[1] * 4;
    } else {
        buffer->count = to_count(reader, next_word(reader));
    }
    if (__builtin_mul_overflow(buffer->count, types[buffer->type].size, &buffer->bytes))
        expected(reader, "a smaller image", buffer->name);
    read_fill(reader, buffer);
}

static Argument to_argument(const Reader *reader, const char *word) {
    const char *value;
    if (is(word, "step")) return (Argument){.size = sizeof(cl_int), .is_step = true};
    if ((value = after(word, "i32:")))
        return (Argument){.size = sizeof(cl_int), .value.i32 = to_integer(reader, value, INT_MIN)};
    if ((value = after(word, "f32:"))) return (Argument){.size = sizeof(cl_float), .value.f32 = to_real(reader, value)};
    if ((value = after(word, "f64:")))
        return (Argument){.size = sizeof(cl_double), .value.f64 = to_real(reader, value)};
    if ((value = after(word, "local:"))) return (Argument){.size = to_count(reader, value), .is_local = true};
    return (Argument){.size = sizeof(cl_mem), .buffer = to_buffer(reader, word)};
}

static void read_launch(Reader *reader) {
    Launch *launch = &reader->workload->launches[next_index(reader, &reader->workload->launch_count)];
    launch->name = next_word(reader);
    launch->dimensions = to_sizes(reader, next_word(reader), launch->global);
    char *word = next_word(reader);
    if (!is(word, "auto") && to_sizes(reader, word, launch->local) != launch->dimensions)
        expected(reader, "as many local sizes as global ones", launch->name);
    launch->times = to_count(reader, next_word(reader));
    while (launch->argument_count < MAX_ARGUMENTS && (word = optional_word(reader)))
        launch->arguments[launch->argument_count++] = to_argument(reader, word);
}

static void read_check(Reader *reader) {
    Check *check = &reader->workload->checks[next_index(reader, &reader->workload->check_count)];
    check->buffer = to_buffer(reader, next_word(reader));
    check->tolerance = to_real(reader, next_word(reader));
    const char *word = optional_word(reader);
    check->outliers = word ? to_real(reader, word) : 0;
}

static void read_line(Reader *reader) {
    const char *word = next_word(reader);
    if (is(word, "options")) {
        reader->workload->options = reader->rest;
        return;
    }
    if (is(word, "buffer") || is(word, "image"))
        read_buffer(reader, is(word, "image"));
    else if (is(word, "launch"))
        read_launch(reader);
    else if (is(word, "check"))
        read_check(reader);
    else
        expected(reader, "buffer, image, options, launch or check", word);
    if ((word = optional_word(reader))) expected(reader, "the end of the line", word);
}

void workload_read(Workload *workload, const char *path) {
    size_t size;
    workload->source = sample_read(path, &size);
    workload->words = memcpy(allocate(size + 1), workload->source, size);
    Reader reader = {.workload = workload, .path = path};
    char *text = workload->words;
    if (after(text, "\xEF\xBB\xBF")) text += 3;
    for (char *line; (line = strsep(&text, "\n"));) {
        reader.line++;
        line[strcspn(line, "\r")] = '\0';
        if (!after(line, "//!")) continue;
        reader.rest = line + strlen("//!");
        read_line(&reader);
    }
    if (!workload->launch_count || !workload->check_count) fail("%s: a workload needs a launch and a check", path);
}
