#include "util/bytes.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *bytes_extend(Bytes *bytes, size_t size) {
    bytes->failed |= size > SIZE_MAX / 4 - bytes->size;
    if (bytes->failed) return NULL;
    if (bytes->size + size >= bytes->capacity) {
        size_t capacity = 2 * bytes->size + size + 64;
        char *data = realloc(bytes->data, capacity);
        bytes->failed = !data;
        if (!data) return NULL;
        bytes->data = data;
        bytes->capacity = capacity;
    }
    bytes->size += size;
    bytes->data[bytes->size] = 0;
    return bytes->data + bytes->size - size;
}

void bytes_append(Bytes *bytes, const void *data, size_t size) {
    void *end = bytes_extend(bytes, size);
    if (end && size) memcpy(end, data, size);
}

void bytes_printf(Bytes *bytes, const char *format, ...) {
    va_list measure, write;
    va_start(measure, format);
    va_copy(write, measure);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measure);
    char *end = bytes_extend(bytes, size);
    if (end) vsnprintf(end, size + 1, format, write);
    va_end(write);
    va_end(measure);
}

void bytes_free(Bytes *bytes) {
    free(bytes->data);
    *bytes = (Bytes){0};
}
