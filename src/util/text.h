// What ISO C lacks for strings.
#pragma once

#include "util/bytes.h"

// These take upper and lower case to be the same.
bool same_but_for_case(const char *a, const char *b);
bool starts_but_for_case(const char *text, const char *start);
bool contains_but_for_case(const char *text, const char *part);

// `text` may hold NULs, and one must follow it.
bool span_contains(Span text, const char *part);

// The length of a string, or `room` if none of that many bytes ends it.
size_t bounded_length(const char *text, size_t room);

// Cuts the field before the next separator off `*rest`, which becomes NULL after the last one. Then it gives NULL.
char *next_field(char **rest, char separator);
