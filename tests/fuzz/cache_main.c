// A libFuzzer target for all that reads a cache entry: its wrapping, the reply in it, and the object in that.
// docs/reliability.md says how to run it.
#include "abi/cache_files.h"
#include "abi/message.h"
#include "devices/cpu/load/loader.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_OFFSET = sizeof CACHE_MAGIC - 1, CONTENTS_OFFSET = KEY_OFFSET + sizeof(CacheKey) + sizeof(uint64_t) };

static void load(Span elf) {
    Bytes log = {0};
    // A copy of the exact size lets the sanitizer see a read past the end.
    char *copy = memcpy(malloc(elf.size), elf.data, elf.size);
    LoadedObject *object = elf_load(NULL, (Span){copy, elf.size}, NULL, "fuzz", &log);
    if (!object && !log.size) abort();
    if (object) elf_find(object, KERNEL_ENTRY_SYMBOL);
    elf_unload(object);
    free(copy);
    bytes_free(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CacheKey key = {0};
    Bytes file = {0};
    Reply reply;
    if (size >= CONTENTS_OFFSET) memcpy(&key, data + KEY_OFFSET, sizeof key);
    bytes_append(&file, data, size);
    if (cache_unwrap(&file, key) && file.size != size - CONTENTS_OFFSET) abort();
    bytes_free(&file);
    if (size < CONTENTS_OFFSET) return 0;
    // No mutation would get past the checksum, so this goes on as if it had.
    if (reply_decode((Span){(const char *)data + CONTENTS_OFFSET, size - CONTENTS_OFFSET}, &reply)) load(reply.output);
    reply_free(&reply);
    return 0;
}
