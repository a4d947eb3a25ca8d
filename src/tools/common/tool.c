#include "tools/common/tool.h"

#include "os/file.h"
#include "util/bytes.h"
#include "util/text.h"

#include <stdarg.h>
#include <string.h>

Arena tool_arena;
static const char *tool_title;

static void *allocate(size_t size) { return arena_alloc(&tool_arena, size); }
static void keep(void *memory) { (void)memory; }

void tool_start(const char *title) {
    tool_title = title;
    json_set_alloc_funcs(allocate, keep);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", tool_title);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

bool wants_colour(FILE *out) {
    const char *refusal = getenv("NO_COLOR");
    return os_is_terminal(out) && !(refusal && *refusal);
}

const char *painted(FILE *out, Paint paint, const char *text) {
    return wants_colour(out) ? TEXT("\033[%dm%s\033[0m", paint, text) : text;
}

const char *replaced(const char *text, const char *old, const char *new) {
    Bytes start = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        bytes_printf(&start, "%.*s%s", (int)(found - text), text, new);
    if (start.failed) fail("out of memory");
    const char *result = TEXT("%s%s", start.data ? start.data : "", text);
    bytes_free(&start);
    return result;
}

bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

int choice_index(const char *choices, const char *value) {
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(value) && starts_but_for_case(choices, value)) return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

const char *shell_quoted(const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./:,=";
    return *word && !word[strspn(word, plain)] ? word : TEXT("'%s'", replaced(word, "'", "'\\''"));
}

const char *size_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    unsigned unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1024;
    return TEXT("%.*f %s", unit > 0, bytes, units[unit]);
}

void print_json(FILE *out, const json_t *value) {
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    fputc('\n', out);
}
