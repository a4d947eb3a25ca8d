#include "util/text.h"

#include <ctype.h>
#include <string.h>

bool starts_but_for_case(const char *text, const char *start) {
    while (*start && tolower((unsigned char)*text) == tolower((unsigned char)*start)) text++, start++;
    return !*start;
}

bool same_but_for_case(const char *a, const char *b) { return starts_but_for_case(a, b) && !a[strlen(b)]; }

bool contains_but_for_case(const char *text, const char *part) {
    while (!starts_but_for_case(text, part))
        if (!*text++) return false;
    return true;
}

bool span_contains(Span text, const char *part) {
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        if (strstr(text.data + at, part)) return true;
    return false;
}

size_t bounded_length(const char *text, size_t room) {
    const char *end = room ? memchr(text, 0, room) : NULL;
    return end ? (size_t)(end - text) : room;
}

char *next_field(char **rest, char separator) {
    char *field = *rest;
    if (field && (*rest = strchr(field, separator))) *(*rest)++ = 0;
    return field;
}
