// The loader layer behind `weft trace`, `profile` and `record`. It lives in the user's process, and suits any driver.
#pragma once

#include "tools/common/api.h"

#include <stdint.h>
#include <time.h>

// Each replaces entries of `table` with functions that call on to what was there.
void trace_install(cl_icd_dispatch *table, const char *settings);
void profile_install(cl_icd_dispatch *table, const char *journal);
void record_install(cl_icd_dispatch *table, const char *folder, const char *ledger_folder);

static inline uint64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
