// The loader layer behind `weft trace`, `profile` and `record`. It lives in the user's process, and suits any driver.
#pragma once

#include "tools/common/api.h"

// Each replaces entries of `table` with functions that call on to what was there.
void trace_install(cl_icd_dispatch *table, const char *settings);
void profile_install(cl_icd_dispatch *table, const char *journal);
void record_install(cl_icd_dispatch *table, const char *folder, const char *ledger_folder);
