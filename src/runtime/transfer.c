#include "runtime/transfer.h"

#include "arch/arch.h"
#include "runtime/device.h"
#include "runtime/pool.h"
#include "runtime/shared_memory.h"
#include "util/numbers.h"

#include <string.h>

enum {
    PIECE_BYTES = 16 << 10, // threads share a transfer in multiples of this
    MIN_PARALLEL_BYTES = 128 << 10,
    MIN_STREAMED_ROW_BYTES = 1024,
    BYTES_PER_NS = 32,
    ROW_NS = 3,
};

// A transfer under way.
typedef struct {
    const Transfer *transfer;
    size_t extent[3]; // with rows joined where they are adjacent
    size_t bytes;
    bool streams;
    bool plain_fill;                     // all bytes of the pattern are equal
    char repeats[2 * MAX_PATTERN_BYTES]; // of the pattern, so that a whole period starts at any phase
} Progress;

static size_t row_count(const size_t extent[3]) { return extent[1] * extent[2]; }

static char *row_start(const Place *place, const size_t extent[3], size_t row) {
    return place->start + row % extent[1] * place->row_pitch + row / extent[1] * place->slice_pitch;
}

bool transfer_overlaps(const Transfer *copy) {
    const size_t *extent = copy->extent, rows = row_count(extent);
    uintptr_t to_end = (uintptr_t)row_start(&copy->to, extent, rows - 1) + extent[0];
    uintptr_t from_end = (uintptr_t)row_start(&copy->from, extent, rows - 1) + extent[0];
    if (to_end <= (uintptr_t)copy->from.start || from_end <= (uintptr_t)copy->to.start) return false;
    for (size_t to_row = 0, from_row = 0; to_row < rows && from_row < rows;) {
        uintptr_t to = (uintptr_t)row_start(&copy->to, extent, to_row);
        uintptr_t from = (uintptr_t)row_start(&copy->from, extent, from_row);
        if (to + extent[0] <= from)
            to_row++;
        else if (from + extent[0] <= to)
            from_row++;
        else
            return true;
    }
    return false;
}

static bool both_pitches_are(const Transfer *transfer, size_t to_pitch, size_t from_pitch, size_t pitch) {
    return to_pitch == pitch && (transfer->pattern_size || from_pitch == pitch);
}

static void join_rows(const Transfer *transfer, size_t extent[3]) {
    const Place *to = &transfer->to, *from = &transfer->from;
    memcpy(extent, transfer->extent, sizeof transfer->extent);
    if (extent[1] > 1 && !both_pitches_are(transfer, to->row_pitch, from->row_pitch, extent[0])) return;
    extent[0] *= extent[1];
    extent[1] = 1;
    if (!both_pitches_are(transfer, to->slice_pitch, from->slice_pitch, extent[0])) return;
    extent[0] *= extent[2];
    extent[2] = 1;
}

// `wrap` is 1 to repeat the first two lines of `from`, and all ones to copy.
static void stream_bytes(char *to, const char *from, size_t size, size_t wrap) {
    size_t head = MIN(size, -(uintptr_t)to % CACHE_LINE_BYTES), lines = (size - head) / CACHE_LINE_BYTES;
    size_t done = head + lines * CACHE_LINE_BYTES;
    memcpy(to, from, head);
    device_root()->instructions->stream_lines(to + head, from + head, lines, wrap);
    memcpy(to + done, from + head + (lines & wrap) * CACHE_LINE_BYTES, size - done);
}

static void fill_bytes(const Progress *progress, char *to, size_t size) {
    _Static_assert(MAX_PATTERN_BYTES == 2 * CACHE_LINE_BYTES, "a period is streamed as two lines");
    if (progress->streams) {
        stream_bytes(to, progress->repeats, size, 1);
    } else if (progress->plain_fill) {
        memset(to, progress->repeats[0], size);
    } else {
        char period[MAX_PATTERN_BYTES];
        memcpy(period, progress->repeats, sizeof period);
        for (; size >= sizeof period; to += sizeof period, size -= sizeof period) memcpy(to, period, sizeof period);
        memcpy(to, progress->repeats, size);
    }
}

static void copy_bytes(const Progress *progress, char *to, const char *from, size_t size) {
    if (progress->streams)
        stream_bytes(to, from, size, SIZE_MAX);
    else
        memmove(to, from, size);
}

// Pieces count through the bytes of the box, row after row. Each starts at the start of a pattern.
static void run_pieces(void *data, uint64_t begin, uint64_t end, char *memory) {
    (void)memory;
    const Progress *progress = data;
    const Place *to = &progress->transfer->to, *from = &progress->transfer->from;
    const size_t *extent = progress->extent, first = begin * PIECE_BYTES, row = first / extent[0];
    size_t x = first % extent[0], y = row % extent[1], z = row / extent[1];
    for (size_t left = MIN(end * PIECE_BYTES, progress->bytes) - first; left; x = 0) {
        size_t size = MIN(left, extent[0] - x);
        char *target = to->start + x + y * to->row_pitch + z * to->slice_pitch;
        if (progress->transfer->pattern_size)
            fill_bytes(progress, target, size);
        else
            copy_bytes(progress, target, from->start + x + y * from->row_pitch + z * from->slice_pitch, size);
        left -= size;
        if (++y == extent[1]) {
            y = 0;
            z++;
        }
    }
    if (progress->streams) arch_stream_fence();
}

static void repeat_pattern(Progress *progress) {
    const Transfer *fill = progress->transfer;
    memcpy(progress->repeats, fill->pattern, fill->pattern_size);
    for (size_t have = fill->pattern_size; have < sizeof progress->repeats; have *= 2)
        memcpy(progress->repeats + have, progress->repeats, have);
    progress->plain_fill = memcmp(progress->repeats, progress->repeats + 1, fill->pattern_size) == 0;
}

// As when a buffer on host memory is read into that same memory.
static bool copies_onto_itself(const Transfer *copy) {
    return copy->to.start == copy->from.start && (copy->extent[1] == 1 || copy->to.row_pitch == copy->from.row_pitch) &&
           (copy->extent[2] == 1 || copy->to.slice_pitch == copy->from.slice_pitch);
}

static uint64_t cost_ns(const size_t extent[3]) {
    return row_count(extent) * ROW_NS + row_count(extent) * extent[0] / BYTES_PER_NS;
}

// What is written would not stay in the last cache anyway, so reading it in first would be a waste.
static bool should_stream(const Progress *progress) {
    static atomic_size_t cache_bytes; // asking the CPU is slow
    if (!cache_bytes) cache_bytes = arch_cache_bytes(3);
    size_t touched = progress->transfer->pattern_size ? progress->bytes : 2 * progress->bytes;
    return progress->extent[0] >= MIN_STREAMED_ROW_BYTES && touched > cache_bytes * 3 / 2;
}

cl_int transfer_run(const Transfer *transfer, const Execution *execution) {
    Progress progress;
    progress.transfer = transfer;
    join_rows(transfer, progress.extent);
    progress.bytes = progress.extent[0] * row_count(progress.extent);
    progress.streams = false;
    if (!progress.bytes || copies_onto_itself(transfer)) return CL_SUCCESS;
    if (transfer->pattern_size) repeat_pattern(&progress);

    uint64_t pieces = (progress.bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    // The host's memory may overlap the buffer that uses it.
    if (progress.bytes < MIN_PARALLEL_BYTES || (!transfer->pattern_size && transfer_overlaps(transfer))) {
        run_pieces(&progress, 0, pieces, NULL);
        return CL_SUCCESS;
    }
    progress.streams = should_stream(&progress);
    return pool_run(
        execution,
        &(ParallelLoop){.run = run_pieces, .data = &progress, .count = pieces, .cost_ns = cost_ns(progress.extent)});
}

static size_t used_bytes(const Transfer *transfer) { return offsetof(Transfer, pattern) + transfer->pattern_size; }

static cl_int run_transfer(void *data, const Execution *execution) { return transfer_run(data, execution); }

static void keep_transfer(void *copy, const void *original) {
    const Transfer *transfer = memcpy(copy, original, used_bytes(original));
    if (transfer->to.owner) object_hold(transfer->to.owner);
    if (transfer->from.owner) object_hold(transfer->from.owner);
}

static void drop_transfer(void *copy) {
    const Transfer *transfer = copy;
    if (transfer->to.owner) object_unhold(transfer->to.owner);
    if (transfer->from.owner) object_unhold(transfer->from.owner);
}

static bool transfer_uses(const void *copy, const SharedAllocation *allocation) {
    const Transfer *transfer = copy;
    return shared_holds(allocation, transfer->to.start) ||
           (!transfer->pattern_size && shared_holds(allocation, transfer->from.start));
}

Command transfer_command(cl_command_type type, Transfer *transfer) {
    static const CommandOps ops = {
        .run = run_transfer, .keep = keep_transfer, .drop = drop_transfer, .uses = transfer_uses};
    return (Command){.type = type,
                     .ops = &ops,
                     .data = transfer,
                     .size = used_bytes(transfer),
                     .cost_ns = cost_ns(transfer->extent)};
}
