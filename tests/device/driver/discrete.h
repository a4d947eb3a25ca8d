// Two discrete devices of the accelerator type, for tests. Each has memory of its own, and a thread for each queue that
// does the work with the CPU's code. The first offers all that the CPU does, and the second as little as a device may.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { SMALL_DEVICE_GROUP = 64, SMALL_DEVICE_LOCAL_BYTES = 32 << 10, SMALL_DEVICE_MEMORY_BYTES = 32 << 20 };

// For a test that is linked with the driver. The numbers cover both devices.
typedef struct {
    atomic_int opened, started;
    _Atomic uint64_t allocated_bytes, uploaded_bytes, downloaded_bytes;

    atomic_bool is_paused;   // started work stays undone
    atomic_int open_status;  // what opening a device gives
    atomic_int next_failure; // what the next piece of work ends with, undone
} DiscreteProbe;

extern DiscreteProbe probe;
