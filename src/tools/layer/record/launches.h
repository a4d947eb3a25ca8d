// Decides whether a launch is recorded, and describes it.
#pragma once

#include "tools/common/api.h"

void watch_launches(cl_icd_dispatch *table);
