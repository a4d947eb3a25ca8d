// The file of one launch, as docs/record.md describes it: a header, a manifest in JSON, and the parts that it refers
// to. All of this is safe in any thread and never ends the process, so the layer may use it.
#pragma once

#include "abi/wire.h"

#include <jansson.h>

#define RECORDING_SUFFIX ".weftrec"

// A zeroed one has no part.
typedef struct {
    Bytes frames;
    uint32_t count;
} RecordingWriter;

// Returns the part's number, for the manifest.
json_t *recording_add_part(RecordingWriter *writer, Span data);
// Returns the file's size, or 0 with `errno` set.
size_t recording_write(const RecordingWriter *writer, const json_t *manifest, const char *path);

typedef struct {
    json_t *manifest;
    Span *parts; // a NUL follows each
    uint32_t part_count;
} Recording;

// Returns NULL, or what is wrong with the file. Either way, recording_free must follow.
const char *recording_read(Recording *recording, const char *path);
void recording_free(Recording *recording);
// Its data is NULL if `number` names no part.
Span recording_part(const Recording *recording, const json_t *number);

// Short runs of bytes stand in the manifest itself, in hexadecimal.
json_t *json_hex(const void *data, size_t size);
bool append_unhexed(Bytes *out, const json_t *hex);
