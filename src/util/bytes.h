// A growable run of bytes on the heap, for messages, files and logs. A zeroed one is empty.
// A failed allocation sets `failed` and drops all later appends, so callers check once, at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data; // NULL, or followed by a NUL that `size` does not count
    size_t size, capacity;
    bool failed;
} Bytes;

typedef struct {
    const char *data;
    size_t size;
} Span;

static inline Span bytes_span(const Bytes *bytes) { return (Span){bytes->data, bytes->size}; }

// Adds `size` uninitialised bytes and returns them, or NULL.
void *bytes_extend(Bytes *bytes, size_t size);
void bytes_append(Bytes *bytes, const void *data, size_t size);
void bytes_printf(Bytes *bytes, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bytes_free(Bytes *bytes);
