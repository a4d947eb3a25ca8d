// A hash map between pointers, in an arena. A zeroed map is empty; NULL is not a key, and means "absent" as a value.
#pragma once

#include "util/arena.h"

typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, const void *key);
void map_put(Arena *arena, Map *map, const void *key, const void *value);
