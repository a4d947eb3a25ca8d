#include "util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 << 10, ALIGNMENT = 16 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
} ArenaChunk;

void *arena_alloc(Arena *arena, size_t size) {
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    if (!arena->chunk || size > arena->capacity - arena->used) {
        size_t capacity = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        ArenaChunk *chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk) {
            fputs("error: out of memory\n", stderr);
            exit(EXIT_FAILURE);
        }
        chunk->previous = arena->chunk;
        *arena = (Arena){chunk, 0, capacity};
    }
    arena->used += size;
    return arena->chunk->bytes + arena->used - size;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list measure, write;
    va_start(measure, format);
    va_copy(write, measure);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measure) + 1;
    char *text = arena_alloc(arena, size);
    vsnprintf(text, size, format, write);
    va_end(write);
    va_end(measure);
    return text;
}

void *arena_grow(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    if (count < *capacity) return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunk, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}
