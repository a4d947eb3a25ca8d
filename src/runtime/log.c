#include "runtime/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void log_note(const char *format, ...) {
    const char *setting = getenv("WEFT_LOG");
    if (!setting || strcmp(setting, "2") != 0) return;
    char note[512];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    fprintf(stderr, "weft: %s\n", note);
}

void log_failure(const char *function, cl_int code, const char *format, ...) {
    const char *setting = getenv("WEFT_LOG");
    if (!setting || !*setting || !strcmp(setting, "0")) return;
    char reason[512];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    fprintf(stderr, "weft: %s: %s (error %d)\n", function, reason, code);
}
