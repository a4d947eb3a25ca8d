#include "abi/message.h"

#include <stdlib.h>

// Raised with each change to the encoding, so that parts of different releases refuse each other.
enum { PROTOCOL = 0x57660001 };

#define MAX_MESSAGE_BYTES (UINT64_C(1) << 32)

static uint32_t get_below(WireReader *in, uint32_t limit) {
    uint32_t value = wire_get_u32(in);
    in->failed |= value >= limit;
    return in->failed ? 0 : value;
}

static WireReader open_message(Span message) {
    WireReader in = {.rest = message};
    in.failed |= wire_get_u32(&in) != PROTOCOL;
    return in;
}

void attachments_encode(Bytes *out, const Attachment *attachments, uint32_t count) {
    wire_put_u32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        wire_put_string(out, attachments[i].name);
        wire_put_u32(out, attachments[i].id);
        wire_put_span(out, attachments[i].data);
    }
}

Attachment *attachments_decode(WireReader *in, uint32_t *count) {
    Attachment *attachments = wire_get_array(in, count, sizeof *attachments);
    for (uint32_t i = 0; i < *count; i++) {
        attachments[i].name = wire_get_string(in);
        attachments[i].id = wire_get_u32(in);
        attachments[i].data = wire_get_span(in);
    }
    return attachments;
}

void dependencies_encode(Bytes *out, const Dependency *dependencies, uint32_t count) {
    wire_put_u32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        wire_put_string(out, dependencies[i].path);
        wire_put_u32(out, dependencies[i].exists);
        wire_put_u64(out, dependencies[i].hash);
    }
}

Dependency *dependencies_decode(WireReader *in, uint32_t *count) {
    Dependency *dependencies = wire_get_array(in, count, sizeof *dependencies);
    for (uint32_t i = 0; i < *count; i++) {
        dependencies[i].path = wire_get_string(in);
        dependencies[i].exists = wire_get_u32(in);
        dependencies[i].hash = wire_get_u64(in);
    }
    return dependencies;
}

void request_encode(Bytes *out, const Request *request) {
    wire_put_u32(out, PROTOCOL);
    wire_put_u32(out, request->kind);
    wire_put_u32(out, request->language);
    wire_put_span(out, request->input);
    wire_put_string(out, request->name);
    wire_put_string(out, request->options);
    wire_put_string(out, request->directory);
    attachments_encode(out, request->attachments, request->attachment_count);
    wire_put_u32(out, request->kernel);
    wire_put_span(out, (Span){(const char *)&request->key, sizeof request->key});
    wire_put_span(out, request->known);
    wire_put_span(out, request->values);
    wire_put_u32(out, request->output_kind);
    wire_put_string(out, request->dump_after);
}

bool request_decode(Span message, Request *request) {
    WireReader in = open_message(message);
    *request = (Request){.kind = get_below(&in, REQUEST_KIND_COUNT)};
    request->language = get_below(&in, LANGUAGE_COUNT);
    request->input = wire_get_span(&in);
    request->name = wire_get_string(&in);
    request->options = wire_get_string(&in);
    request->directory = wire_get_string(&in);
    request->attachments = attachments_decode(&in, &request->attachment_count);
    request->kernel = wire_get_u32(&in);
    wire_get_record(&in, &request->key, sizeof request->key);
    request->known = wire_get_span(&in);
    request->values = wire_get_span(&in);
    request->output_kind = get_below(&in, OUTPUT_IR + 1);
    request->dump_after = wire_get_string(&in);
    return !in.failed && !in.rest.size;
}

void request_free(Request *request) {
    free(request->attachments);
    request->attachments = NULL;
    request->attachment_count = 0;
}

void reply_encode(Bytes *out, const Reply *reply) {
    wire_put_u32(out, PROTOCOL);
    wire_put_u32(out, reply->status);
    wire_put_u32(out, reply->exiting);
    wire_put_u32(out, reply->uncacheable);
    wire_put_span(out, reply->log);
    wire_put_span(out, reply->output);
    wire_put_span(out, reply->remarks);
    wire_put_span(out, (Span){(const char *)&reply->info, sizeof reply->info});
    dependencies_encode(out, reply->dependencies, reply->dependency_count);
}

bool reply_decode(Span message, Reply *reply) {
    WireReader in = open_message(message);
    *reply = (Reply){.status = get_below(&in, REPLY_STATUS_COUNT)};
    reply->exiting = wire_get_u32(&in);
    reply->uncacheable = wire_get_u32(&in);
    reply->log = wire_get_span(&in);
    reply->output = wire_get_span(&in);
    reply->remarks = wire_get_span(&in);
    wire_get_record(&in, &reply->info, sizeof reply->info);
    reply->dependencies = dependencies_decode(&in, &reply->dependency_count);
    return !in.failed && !in.rest.size;
}

void reply_free(Reply *reply) {
    free(reply->dependencies);
    reply->dependencies = NULL;
    reply->dependency_count = 0;
}

bool message_send(OsFile channel, Span message) {
    uint64_t size = message.size;
    return os_send(channel, (Span){(const char *)&size, sizeof size}, message);
}

bool message_receive(OsFile channel, Bytes *message) {
    uint64_t size;
    if (!os_receive(channel, &size, sizeof size) || size > MAX_MESSAGE_BYTES) return false;
    char *data = bytes_extend(message, size);
    return data && os_receive(channel, data, size);
}
