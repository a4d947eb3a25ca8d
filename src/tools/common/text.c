#include "tools/common/text.h"

#include "util/bytes.h"

#include <string.h>

json_t *json_textn(const char *text, size_t size) {
    if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) text += 3, size -= 3;
    json_t *result = json_stringn(size ? text : "", size);
    if (result) return result;
    Bytes utf8 = {0};
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = text[i], pair[] = {0xc0 | byte >> 6, byte & 0xbf};
        bytes_append(&utf8, byte < 0x80 ? &byte : pair, byte < 0x80 ? 1 : 2);
    }
    result = json_stringn(utf8.data, utf8.size);
    bytes_free(&utf8);
    return result;
}

json_t *json_text(const char *text) { return text ? json_textn(text, strlen(text)) : json_null(); }
