// Transfers, on all cores if they are large.
#pragma once

#include "arch/arch.h"
#include "core/queue/transfer.h"

// `cache_bytes` gives the size of the last cache. It is asked only for a large transfer.
cl_int copy_box(const Transfer *transfer, const Execution *execution, StreamLines *stream_lines,
                uint64_t (*cache_bytes)(void));
