#include "abi/wire.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie in memory");

void wire_put_u32(Bytes *out, uint32_t value) { bytes_append(out, &value, sizeof value); }

void wire_put_u64(Bytes *out, uint64_t value) { bytes_append(out, &value, sizeof value); }

void wire_put_span(Bytes *out, Span span) {
    wire_put_u64(out, span.size);
    if (span.size) bytes_append(out, span.data, span.size);
    bytes_append(out, "", 1);
}

void wire_put_string(Bytes *out, const char *string) {
    wire_put_span(out, (Span){string, string ? strlen(string) : 0});
}

static const char *take(WireReader *in, uint64_t size) {
    in->failed |= size > in->rest.size;
    if (in->failed) return NULL;
    const char *data = in->rest.data;
    in->rest = (Span){data + size, in->rest.size - size};
    return data;
}

static uint64_t get_integer(WireReader *in, size_t size) {
    uint64_t value = 0;
    const char *data = take(in, size);
    if (data) memcpy(&value, data, size);
    return value;
}

uint32_t wire_get_u32(WireReader *in) { return get_integer(in, sizeof(uint32_t)); }

uint64_t wire_get_u64(WireReader *in) { return get_integer(in, sizeof(uint64_t)); }

Span wire_get_span(WireReader *in) {
    uint64_t size = wire_get_u64(in);
    const char *data = take(in, size);
    in->failed |= get_integer(in, 1) != 0;
    return in->failed ? (Span){"", 0} : (Span){data, size};
}

const char *wire_get_string(WireReader *in) { return wire_get_span(in).data; }

void wire_get_record(WireReader *in, void *record, size_t size) {
    Span span = wire_get_span(in);
    in->failed |= span.size != size;
    if (!in->failed) memcpy(record, span.data, size);
}

void *wire_get_array(WireReader *in, uint32_t *count, size_t item_size) {
    // No item is encoded in fewer bytes, which keeps the allocation in proportion to the input.
    enum { SMALLEST_ITEM = 8 };
    uint32_t stated = wire_get_u32(in);
    *count = 0;
    in->failed |= stated > in->rest.size / SMALLEST_ITEM;
    if (in->failed || !stated) return NULL;
    void *items = calloc(stated, item_size);
    in->failed |= !items;
    if (items) *count = stated;
    return items;
}
