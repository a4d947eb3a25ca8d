// Finds accesses of one group that nothing orders. Each word that the group has touched since its last barrier has a
// cell with a read and a write. Everything carries a time, so a barrier empties it all by advancing the clock.
#include "devices/cpu/check/group.h"
#include "os/lock.h"
#include "os/pages.h"
#include "os/thread.h"
#include "util/numbers.h"

#include <string.h>

enum {
    CHUNK_BYTES = 256,
    WORD_SHIFT = 2,
    WORD_BYTES = 1 << WORD_SHIFT,
    SLOT_BITS = 17,
    // Between two barriers, a group is watched on this many chunks.
    MAX_CHUNKS = 1 << (SLOT_BITS - 1),
    MAX_CELLS = MAX_CHUNKS * (CHUNK_BYTES + (CHUNK_BYTES >> WORD_SHIFT)),
    NEIGHBOUR_BITS = 4, // chunks that differ only in these have neighbouring slots
};

typedef struct {
    MemoryAccess read, write;
} ShadowCell;

// Once a part of a word is accessed, a chunk has a cell for each byte.
typedef struct {
    uint64_t number, time;
    ShadowCell *cells;
    uint64_t shift;
} ShadowChunk;

typedef struct Shadow {
    uint64_t now, barrier_time, collective_time;
    uint32_t chunk_count, cell_count;
    ShadowChunk slots[1 << SLOT_BITS];
    ShadowCell cells[MAX_CELLS];
} Shadow;

static _Thread_local Shadow *thread_shadow;
static OsExitHook cleanup;

static void free_shadow(void *shadow) {
    os_unmap(shadow, sizeof(Shadow));
    thread_shadow = NULL;
}

static void create_hook(void) { cleanup = os_new_exit_hook(free_shadow); }

Shadow *own_shadow(void) {
    static OsOnce once;
    os_once(&once, create_hook);
    if (!thread_shadow && (thread_shadow = os_map(sizeof(Shadow)))) os_arm_exit_hook(cleanup, thread_shadow);
    return thread_shadow;
}

void order_group(Shadow *shadow) {
    shadow->barrier_time = ++shadow->now;
    shadow->chunk_count = shadow->cell_count = 0;
}

void order_sub_group(Shadow *shadow) { shadow->collective_time = ++shadow->now; }

void release_accesses(const Group *group) {
    group->running->released = ++group->shadow->now;
    group->running->has_acquired = true;
}

void __weft_host_fence(void) { release_accesses(running_group); }

static ShadowCell *take_cells(Shadow *shadow, uint32_t count) {
    shadow->cell_count += count;
    return &shadow->cells[shadow->cell_count - count];
}

static ShadowChunk *find_chunk(Shadow *shadow, uint64_t number) {
    uint64_t slot = ((number >> NEIGHBOUR_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)) + number;
    for (;; slot++) {
        ShadowChunk *chunk = &shadow->slots[slot % (1 << SLOT_BITS)];
        if (chunk->time != shadow->barrier_time) {
            if (shadow->chunk_count == MAX_CHUNKS) return NULL;
            shadow->chunk_count++;
            *chunk =
                (ShadowChunk){number, shadow->barrier_time, take_cells(shadow, CHUNK_BYTES >> WORD_SHIFT), WORD_SHIFT};
        }
        if (chunk->number == number) return chunk;
    }
}

static void split_words(Shadow *shadow, ShadowChunk *chunk) {
    ShadowCell *cells = take_cells(shadow, CHUNK_BYTES);
    for (unsigned i = 0; i < CHUNK_BYTES; i++) cells[i] = chunk->cells[i >> WORD_SHIFT];
    chunk->cells = cells;
    chunk->shift = 0;
}

// Whether another work-item made the access, and nothing since has ordered it before those of the running one.
static bool is_concurrent(const Group *group, MemoryAccess earlier, MemoryAccess own) {
    const Shadow *shadow = group->shadow;
    if (earlier.time < shadow->barrier_time || earlier.item == own.item) return false;
    if (earlier.time < shadow->collective_time && (uint32_t)(earlier.item ^ own.item) < group->lanes) return false;
    return !group->running->has_acquired || earlier.time >= group->fibers[earlier.item].released;
}

static bool conflict(const Group *group, MemoryAccess earlier, MemoryAccess own) {
    return is_concurrent(group, earlier, own) && !(earlier.site->flags & own.site->flags & SITE_ATOMIC);
}

// Of two accesses a cell keeps the one that more can race with: a plain one, and then another work-item's.
static void keep(const Group *group, MemoryAccess *kept, MemoryAccess own) {
    if (kept->time >= group->shadow->barrier_time) {
        uint64_t was_atomic = kept->site->flags & SITE_ATOMIC, is_atomic = own.site->flags & SITE_ATOMIC;
        if (was_atomic == is_atomic ? is_concurrent(group, *kept, own) : is_atomic) return;
    }
    *kept = own;
}

// `written` is NULL, or what is to replace the cell's bytes at `address`. Work-items may all store the same value, as
// they do to raise a flag.
static inline void visit_cell(const Group *group, ShadowCell *cell, MemoryAccess own, const char *address,
                              const char *written, size_t size, MemoryAccess *rival) {
    bool writes = own.site->flags & SITE_WRITES;
    if (conflict(group, cell->write, own) && (!written || memcmp(address, written, size) != 0)) *rival = cell->write;
    if (writes && conflict(group, cell->read, own)) *rival = cell->read;
    keep(group, writes ? &cell->write : &cell->read, own);
}

__attribute__((noinline)) static MemoryAccess record_run(const Group *group, MemoryAccess own, const char *address,
                                                         uint64_t size, const char *written) {
    MemoryAccess rival = {0};
    for (uintptr_t at = (uintptr_t)address, end = at + size, stop; at < end; at = stop) {
        stop = MIN(end, (at | (CHUNK_BYTES - 1)) + 1);
        ShadowChunk *chunk = find_chunk(group->shadow, at / CHUNK_BYTES);
        if (!chunk) break;
        if ((at | stop) & ((1 << chunk->shift) - 1)) split_words(group->shadow, chunk);
        for (; at < stop; at += 1 << chunk->shift) {
            size_t offset = at - (uintptr_t)address;
            visit_cell(group, &chunk->cells[at % CHUNK_BYTES >> chunk->shift], own, address + offset,
                       written ? written + offset : NULL, 1 << chunk->shift, &rival);
        }
    }
    return rival;
}

MemoryAccess record_access(const Group *group, const Site *site, const char *address, uint64_t size,
                           const char *written) {
    MemoryAccess own = {site, group->shadow->now, group->running->item.linear_id}, rival = {0};
    uintptr_t at = (uintptr_t)address;
    ShadowChunk *chunk =
        size == WORD_BYTES && at % WORD_BYTES == 0 ? find_chunk(group->shadow, at / CHUNK_BYTES) : NULL;
    if (!chunk || !chunk->shift) return record_run(group, own, address, size, written);
    visit_cell(group, &chunk->cells[at % CHUNK_BYTES / WORD_BYTES], own, address, written, WORD_BYTES, &rival);
    return rival;
}
