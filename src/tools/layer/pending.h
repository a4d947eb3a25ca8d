// Commands whose times are not known yet. Polling them costs less than a callback for each.
#pragma once

#include "tools/common/api.h"
#include "tools/layer/journal.h"

void pending_start(const cl_icd_dispatch *api);
// Takes over a reference to the event.
void pending_add(cl_event event, Record *record);
// Fills in the records of the commands that have completed. Call it when the program has just waited.
void pending_collect(void);
