// Copies and fills. Every one, of a buffer, an image or plain memory, writes a box of bytes.
#pragma once

#include "runtime/command.h"

enum { MAX_PATTERN_BYTES = 128 };

// Where a box lies. Its rows are at rising addresses and do not overlap.
typedef struct {
    char *start;
    size_t row_pitch, slice_pitch;
    cl_mem owner; // NULL for memory that the application looks after
} Place;

typedef struct {
    Place to, from;      // a fill has no `from`
    size_t extent[3];    // bytes in a row, rows in a slice, and slices
    size_t pattern_size; // 0 for a copy; otherwise a power of two that divides a row
    char pattern[MAX_PATTERN_BYTES];
} Transfer;

static inline Transfer linear_copy(Place to, Place from, size_t size) {
    return (Transfer){.to = to, .from = from, .extent = {size, 1, 1}};
}

// Whether a copy would write a byte that it also reads.
bool transfer_overlaps(const Transfer *copy);

// The command points at `transfer`.
Command transfer_command(cl_command_type type, Transfer *transfer);

// Does the work at once, in parallel if it is large. `execution` is NULL outside a command.
cl_int transfer_run(const Transfer *transfer, const Execution *execution);
