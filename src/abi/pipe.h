// The memory of a pipe: this header, then `capacity` packets, then one ready flag (a byte) for each packet.
// This file is both C and OpenCL C.
#pragma once

#ifndef __OPENCL_C_VERSION__
#include <stddef.h>
#endif

enum { PIPE_HEADER_BYTES = 128 };

// A new pipe is all zeros but for `capacity` and `packet_size`.
typedef struct {
    unsigned capacity, packet_size;
    size_t written, read; // how many packets were ever reserved for writing, and for reading
} PipeHeader;

static inline size_t pipe_bytes(unsigned capacity, unsigned packet_size) {
    return PIPE_HEADER_BYTES + capacity * ((size_t)packet_size + 1);
}
