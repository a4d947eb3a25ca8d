// Which CPUs the device may use.
#pragma once

#include <sched.h>
#include <stdbool.h>

enum { MAX_CPUS = 4096 };

typedef struct {
    cpu_set_t words[MAX_CPUS / CPU_SETSIZE];
} CpuSet;

static inline bool has_cpu(const CpuSet *set, unsigned cpu) { return CPU_ISSET_S(cpu, sizeof *set, set->words); }
static inline void add_cpu(CpuSet *set, unsigned cpu) { CPU_SET_S(cpu, sizeof *set, set->words); }
static inline unsigned count_cpus(const CpuSet *set) { return CPU_COUNT_S(sizeof *set, set->words); }
static inline bool same_cpus(const CpuSet *a, const CpuSet *b) { return CPU_EQUAL_S(sizeof *a, a->words, b->words); }

// Steps through a list such as "0-3,8".
bool next_range(const char **list, unsigned long *first, unsigned long *last);

// The affinity masks of the caller and the main thread, since an application may have pinned either.
CpuSet os_present_cpus(void);

// Those that `WEFT_CPUS` names, or else the present ones, as they were before OpenMP bound its threads.
CpuSet os_usable_cpus(void);
