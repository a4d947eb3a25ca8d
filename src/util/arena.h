// Memory that is freed all at once, and growable lists in it.
// Exhaustion ends the process, so this is for the compiler and the tools, never for the library.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct ArenaChunk *chunk;
    size_t used, capacity;
} Arena;

// Returns zeroed memory, aligned for any scalar.
void *arena_alloc(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_free(Arena *arena);

#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// A zeroed list is empty.
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        uint32_t count, capacity;                                                                                      \
    }

void *arena_grow(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

#define PUSH(arena, list, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                                                \
        (list).items = arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof pushed);                 \
        (list).items[(list).count++] = pushed;                                                                         \
    } while (0)
