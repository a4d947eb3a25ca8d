// Little-endian encoding for messages and program binaries. Decoded strings and spans point into the input.
#pragma once

#include "util/bytes.h"

#include <stdint.h>

void wire_put_u32(Bytes *out, uint32_t value);
void wire_put_u64(Bytes *out, uint64_t value);
void wire_put_span(Bytes *out, Span span);
void wire_put_string(Bytes *out, const char *string); // NULL is written as an empty string

// Reading past the end sets `failed` and gives zeros and empty strings, so callers check once, at the end.
typedef struct {
    Span rest;
    bool failed;
} WireReader;

uint32_t wire_get_u32(WireReader *in);
uint64_t wire_get_u64(WireReader *in);
Span wire_get_span(WireReader *in); // a NUL follows the data
const char *wire_get_string(WireReader *in);

// Reads a span that must be exactly `size` bytes long into `record`.
void wire_get_record(WireReader *in, void *record, size_t size);

// Reads a count and returns as many zeroed items on the heap. With none, or on failure, it gives NULL and 0.
void *wire_get_array(WireReader *in, uint32_t *count, size_t item_size);
