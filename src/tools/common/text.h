// Text from users and drivers, which may be in any encoding.
#pragma once

#include <jansson.h>

// Bytes that are not UTF-8 are taken as Latin-1. A byte order mark is dropped.
json_t *json_textn(const char *text, size_t size);
// NULL gives null.
json_t *json_text(const char *text);

static inline const char *text_of(const json_t *record, const char *key) {
    return json_string_value(json_object_get(record, key));
}

static inline json_int_t integer_of(const json_t *record, const char *key) {
    return json_integer_value(json_object_get(record, key));
}

static inline double number_of(const json_t *record, const char *key) {
    return json_number_value(json_object_get(record, key));
}
