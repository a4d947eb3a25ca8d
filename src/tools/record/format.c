#include "tools/record/format.h"

#include "os/file.h"
#include "tools/common/files.h"

#include <errno.h>
#include <string.h>
#include <zstd.h>

#define MAGIC "WEFTREC\n"
#define DAMAGED "it is damaged"
#define TRUNCATED "it is cut short, or damaged"

// The application waits while its memory is compressed.
enum { FORMAT_VERSION = 1, MAGIC_BYTES = sizeof MAGIC - 1, COMPRESSION_LEVEL = 1 };

static void append_frame(Bytes *out, Span data) {
    size_t room = ZSTD_compressBound(data.size);
    char *frame = bytes_extend(out, room);
    ZSTD_CCtx *compressor = frame ? ZSTD_createCCtx() : NULL;
    size_t size = 0;
    if (compressor) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, true);
        size = ZSTD_compress2(compressor, frame, room, data.data, data.size);
        ZSTD_freeCCtx(compressor);
    }
    out->failed |= !compressor || ZSTD_isError(size);
    if (!out->failed) out->size -= room - size;
}

json_t *recording_add_part(RecordingWriter *writer, Span data) {
    append_frame(&writer->frames, data);
    return json_integer(++writer->count);
}

size_t recording_write(const RecordingWriter *writer, const json_t *manifest, const char *path) {
    Bytes head = {0};
    char *text = json_dumps(manifest, JSON_COMPACT);
    bytes_append(&head, MAGIC, MAGIC_BYTES);
    wire_put_u32(&head, FORMAT_VERSION);
    wire_put_u32(&head, writer->count + 1);
    if (text) append_frame(&head, (Span){text, strlen(text)});
    errno = ENOMEM;
    bool written = text && !head.failed && !writer->frames.failed &&
                   replace_private_file(path, (Span[]){bytes_span(&head), bytes_span(&writer->frames)}, 2);
    size_t size = written ? head.size + writer->frames.size : 0;
    free(text);
    bytes_free(&head);
    return size;
}

static const char *read_frame(Span *rest, Span *part) {
    // No frame expands by more, since a block of 128 KiB takes 4 bytes at least.
    enum { MAX_RATIO = 32 << 10 };
    size_t stored = ZSTD_findFrameCompressedSize(rest->data, rest->size);
    if (ZSTD_isError(stored)) return TRUNCATED;
    unsigned long long size = ZSTD_getFrameContentSize(rest->data, stored);
    if (size / MAX_RATIO > stored) return DAMAGED;
    char *data = calloc(1, size + 1);
    if (!data) return strerror(ENOMEM);
    *part = (Span){data, size};
    if (ZSTD_decompress(data, size, rest->data, stored) != size) return DAMAGED;
    *rest = (Span){rest->data + stored, rest->size - stored};
    return NULL;
}

static const char *decode(Recording *recording, Span file) {
    if (file.size < MAGIC_BYTES || memcmp(file.data, MAGIC, MAGIC_BYTES) != 0) return "it is not a recording";
    WireReader in = {.rest = {file.data + MAGIC_BYTES, file.size - MAGIC_BYTES}};
    uint32_t version = wire_get_u32(&in), count = wire_get_u32(&in);
    if (version > FORMAT_VERSION) return "it has a later version of the format, and needs a newer Weft";
    if (in.failed || count > in.rest.size) return TRUNCATED;
    if (!version || !count) return DAMAGED;
    if (!(recording->parts = calloc(count, sizeof(Span)))) return strerror(ENOMEM);
    while (recording->part_count < count) {
        const char *fault = read_frame(&in.rest, &recording->parts[recording->part_count++]);
        if (fault) return fault;
    }
    recording->manifest = json_loadb(recording->parts[0].data, recording->parts[0].size, 0, NULL);
    return recording->manifest && !in.rest.size ? NULL : DAMAGED;
}

const char *recording_read(Recording *recording, const char *path) {
    Bytes file = {0};
    *recording = (Recording){0};
    errno = 0;
    const char *fault = os_read_file(path, &file) ? decode(recording, bytes_span(&file))
                        : errno                   ? strerror(errno)
                                                  : "it is not a regular file";
    bytes_free(&file);
    return fault;
}

void recording_free(Recording *recording) {
    for (uint32_t i = 0; i < recording->part_count; i++) free((void *)recording->parts[i].data);
    free(recording->parts);
    json_decref(recording->manifest);
}

Span recording_part(const Recording *recording, const json_t *number) {
    json_int_t index = json_integer_value(number);
    return index > 0 && index < recording->part_count ? recording->parts[index] : (Span){0};
}

static const char digits[] = "0123456789abcdef";

json_t *json_hex(const void *data, size_t size) {
    Bytes text = {0};
    for (const unsigned char *byte = data; size--; byte++)
        bytes_append(&text, (char[]){digits[*byte >> 4], digits[*byte & 15]}, 2);
    json_t *hex = text.failed ? NULL : json_stringn_nocheck(text.data ? text.data : "", text.size);
    bytes_free(&text);
    return hex;
}

bool append_unhexed(Bytes *out, const json_t *hex) {
    const char *text = json_string_value(hex);
    if (!text || strlen(text) % 2 || text[strspn(text, digits)]) return false;
    for (; *text; text += 2)
        bytes_append(out,
                     &(unsigned char){(strchr(digits, text[0]) - digits) << 4 | (strchr(digits, text[1]) - digits)}, 1);
    return !out->failed;
}
