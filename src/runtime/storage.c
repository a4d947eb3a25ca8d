// Small storage comes from the heap. The rest is mapped, and waits in a reserve after it is freed: array libraries
// make and drop buffers of one size all the time, and faulting a page in costs several times more than filling it.
#include "runtime/storage.h"

#include "runtime/device.h"
#include "runtime/fork_lock.h"
#include "runtime/os_pages.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAIL_BYTES = 64,
    MIN_MAPPED_BYTES = 64 << 10,
    MIN_HUGE_BYTES = OS_HUGE_PAGE_BYTES / 2,
    // Successive buffers start this much further into their pages, so equal offsets fall in different sets of the
    // first and second caches, and a load does not wait for an unrelated store with the same low twelve bits.
    STAGGER_STEP = OS_PAGE_BYTES + 5 * 256,
    STAGGER_COUNT = 16,
    RESERVE_SLOTS = 64,
    RESERVE_MAX_BYTES = 1 << 30,
    RESERVE_SHARE = 8, // of the device's memory, at most
    READY_SHARE = 8,   // of the reserve, which the system may not take back: offered pages are slower to reuse
};

static struct {
    Storage blocks[RESERVE_SLOTS]; // oldest first
    unsigned count, offered_count; // the first `offered_count` are offered to the system
    size_t bytes, ready_bytes;     // of all, and of the rest
} reserve;
FORK_SAFE_LOCK(reserve_lock, (void)0)

static atomic_size_t bytes_in_use;
static atomic_uint mappings_made;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

// The callers of these three hold the lock.
static Storage remove_block(unsigned index) {
    Storage block = reserve.blocks[index];
    reserve.bytes -= block.mapped_bytes;
    reserve.count--;
    if (index < reserve.offered_count)
        reserve.offered_count--;
    else
        reserve.ready_bytes -= block.mapped_bytes;
    memmove(&reserve.blocks[index], &reserve.blocks[index + 1], (reserve.count - index) * sizeof block);
    return block;
}

static void offer_oldest(size_t ready_bytes) {
    while (reserve.ready_bytes > ready_bytes) {
        const Storage *oldest = &reserve.blocks[reserve.offered_count++];
        os_offer_pages(oldest->block, oldest->mapped_bytes);
        reserve.ready_bytes -= oldest->mapped_bytes;
    }
}

static void shrink_reserve(size_t bytes, unsigned count) {
    while (reserve.bytes > bytes || reserve.count > count) {
        Storage oldest = remove_block(0);
        os_unmap(oldest.block, oldest.mapped_bytes);
    }
}

static void limit_reserve(size_t bytes) {
    reserve_lock_take();
    shrink_reserve(bytes, RESERVE_SLOTS);
    reserve_lock_give();
}

// Takes the newest block that fits closely, which is the likeliest to be in a cache still.
static bool take_from_reserve(Storage *storage, size_t length) {
    bool found = false;
    reserve_lock_take();
    for (unsigned i = reserve.count; i-- > 0 && !found;) {
        size_t have = reserve.blocks[i].mapped_bytes;
        found = have >= length && have - length <= length / 4;
        if (found) *storage = remove_block(i);
    }
    reserve_lock_give();
    return found;
}

static void add_to_reserve(const Storage *storage) {
    size_t limit = min_size(RESERVE_MAX_BYTES, device_memory_bytes() / RESERVE_SHARE);
    if (storage->mapped_bytes > limit) {
        os_unmap(storage->block, storage->mapped_bytes);
        return;
    }
    reserve_lock_take();
    shrink_reserve(limit - storage->mapped_bytes, RESERVE_SLOTS - 1);
    reserve.blocks[reserve.count++] = *storage;
    reserve.bytes += storage->mapped_bytes;
    reserve.ready_bytes += storage->mapped_bytes;
    offer_oldest(limit / READY_SHARE);
    reserve_lock_give();
}

// Small pages lie anywhere in physical memory, so there only the place within a page matters.
static size_t stagger_range(size_t size) {
    return size >= MIN_HUGE_BYTES ? STAGGER_STEP * STAGGER_COUNT : OS_PAGE_BYTES;
}

// A last huge page that would be mostly empty is left as small ones.
static size_t mapping_length(size_t size) {
    size_t length = round_up(size + stagger_range(size) + TAIL_BYTES, OS_PAGE_BYTES);
    return length % OS_HUGE_PAGE_BYTES >= MIN_HUGE_BYTES ? round_up(length, OS_HUGE_PAGE_BYTES) : length;
}

static bool map_block(Storage *storage, size_t size, size_t length) {
    char *block = length >= OS_HUGE_PAGE_BYTES ? os_map_huge(length) : os_map(length);
    if (!block) return false;
    size_t turn = atomic_fetch_add_explicit(&mappings_made, 1, memory_order_relaxed);
    *storage =
        (Storage){.data = block + turn * STAGGER_STEP % stagger_range(size), .block = block, .mapped_bytes = length};
    return true;
}

static bool allocate_mapped(Storage *storage, size_t size) {
    size_t length = mapping_length(size), used = atomic_load(&bytes_in_use), total = device_memory_bytes();
    // The system would promise more, and then kill the process when it touches the pages.
    if (used + size > total) return false;
    if (take_from_reserve(storage, length)) {
        storage->data = storage->block + (size_t)(storage->data - storage->block) % stagger_range(size);
    } else {
        limit_reserve((total - used - size) / 2);
        if (!map_block(storage, size, length)) {
            limit_reserve(0);
            if (!map_block(storage, size, length)) return false;
        }
    }
    storage->counted_bytes = size;
    atomic_fetch_add(&bytes_in_use, size);
    return true;
}

bool storage_allocate(Storage *storage, size_t size) {
    if (size >= MIN_MAPPED_BYTES) return size <= device_memory_bytes() && allocate_mapped(storage, size);
    // Aligning by hand keeps to the allocator's quick path. GPU drivers give zeros, and programs such as FFmpeg keep
    // counters in small buffers that they never set.
    char *block = calloc(1, size + DEVICE_BASE_ALIGNMENT + TAIL_BYTES);
    if (!block) return false;
    *storage = (Storage){.data = block + -(uintptr_t)block % DEVICE_BASE_ALIGNMENT, .block = block};
    return true;
}

void storage_free(const Storage *storage) {
    if (!storage->mapped_bytes) {
        free(storage->block);
        return;
    }
    atomic_fetch_sub(&bytes_in_use, storage->counted_bytes);
    add_to_reserve(storage);
}
