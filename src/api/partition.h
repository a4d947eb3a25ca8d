#pragma once

#include "api/api.h"

// Answers the queries about sub-devices, and refuses all others.
cl_int answer_partition_query(cl_device_id device, cl_device_info name, Query query);
