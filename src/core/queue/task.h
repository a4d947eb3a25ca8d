// What a driver's threads see of commands.
#pragma once

#include "core/device.h"
#include "os/lock.h"

// A command that is ready to run.
struct Task {
    Task *next;
    Task *(*run)(Task *task); // may return a task that has become ready, for a device of the same driver
    cl_device_id device;
    const void *queue;
    uint64_t sequence; // its number in the queue
};

// Something that happens once. A zeroed one has not.
typedef atomic_uint Signal;
enum { SIGNAL_PENDING, SIGNAL_HAS_SLEEPERS, SIGNAL_RAISED };

static inline void signal_raise(Signal *signal) {
    if (atomic_exchange(signal, SIGNAL_RAISED) == SIGNAL_HAS_SLEEPERS) os_wake_all(signal);
}

static inline bool is_raised(Signal *signal) { return atomic_load(signal) == SIGNAL_RAISED; }

// It may return early.
static inline void sleep_on_signal(Signal *signal, uint64_t timeout_ns) {
    unsigned pending = SIGNAL_PENDING;
    atomic_compare_exchange_strong(signal, &pending, SIGNAL_HAS_SLEEPERS);
    os_sleep_on(signal, SIGNAL_HAS_SLEEPERS, timeout_ns);
}
