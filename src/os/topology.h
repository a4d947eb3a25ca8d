// The CPUs that the process may use, dealt out to compute units. A unit is one CPU, unless a limit makes the units
// fewer. They are numbered so that those which share a memory node or a cache are neighbours.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_UNITS = 1024, ALL_UNITS = MAX_UNITS };

// From the widest to the narrowest.
typedef enum { DOMAIN_NUMA, DOMAIN_L3, DOMAIN_L2, DOMAIN_COUNT } Domain;

// Reads the affinity mask and the limits, and returns the number of units. It comes once, before the rest.
unsigned os_open_machine(void);
unsigned os_unit_count(void);

// The unit of the CPU that the caller is on.
unsigned os_current_unit(void);
bool os_units_share(unsigned a, unsigned b, Domain domain);
// Whether neighbouring units are commonly two threads of one core.
bool os_units_are_paired(void);

// It is small enough to be read as one word.
typedef struct {
    _Alignas(uint64_t) int32_t id;
    int32_t clock;
} OsThread;

OsThread os_this_thread(void);
// Whether another thread is off its CPU at this moment.
bool os_thread_is_stalled(OsThread thread);
void os_move_thread(OsThread thread, unsigned unit);

// Within the limit of the process's container. Both are slow.
uint64_t os_memory_bytes(void);
unsigned os_cpu_megahertz(void);
