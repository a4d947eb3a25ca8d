#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 512 };

static int log_level(void) {
    const char *setting = getenv("WEFT_LOG");
    if (!setting || !*setting || !strcmp(setting, "0")) return 0;
    return strcmp(setting, "2") != 0 ? 1 : 2;
}

// One call prints a whole line, so that the lines of different threads do not mix.
static void print_line(const char *format, va_list args) {
    char line[LINE_BYTES];
    vsnprintf(line, sizeof line, format, args);
    fprintf(stderr, "weft: %s\n", line);
}

void log_failure(const char *function, int code, const char *format, ...) {
    if (!log_level()) return;
    char reason[LINE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    fprintf(stderr, "weft: %s: %s (error %d)\n", function, reason, code);
}

void log_warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (log_level()) print_line(format, args);
    va_end(args);
}

void log_note(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (log_level() > 1) print_line(format, args);
    va_end(args);
}
