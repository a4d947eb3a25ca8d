// The version and the extensions that the platform and its devices report.
#pragma once

#include "api/api.h"
#include "core/capabilities.h"
#include "core/extensions.h"

#define API_VERSION CL_MAKE_VERSION(3, 1, 0)
#define API_VERSION_TEXT "OpenCL 3.1 Weft " WEFT_VERSION

// As one string, and as they are.
cl_int answer_names(Query query, NameList list);
cl_int answer_versions(Query query, NameList list);
