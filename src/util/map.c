#include "util/map.h"

typedef struct MapEntry {
    const void *key, *value;
} MapEntry;

static MapEntry *find(const Map *map, const void *key) {
    size_t at = ((uintptr_t)key * 0x9E3779B97F4A7C15u) >> 32;
    for (;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key || !entry->key) return entry;
    }
}

void *map_get(const Map *map, const void *key) { return map->count ? (void *)find(map, key)->value : NULL; }

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 16;
    map->entries = NEW(arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key) *find(map, old.entries[i].key) = old.entries[i];
}

void map_put(Arena *arena, Map *map, const void *key, const void *value) {
    if (2 * map->count >= map->capacity) grow(arena, map);
    MapEntry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (MapEntry){key, value};
}
