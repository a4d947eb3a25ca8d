// The version and the extensions that the platform and its devices report.
#pragma once

#include "api/api.h"

#define API_VERSION CL_MAKE_VERSION(3, 1, 0)
#define API_VERSION_TEXT "OpenCL 3.1 Weft " WEFT_VERSION
#define VENDOR_NAME "The Weft Project"

cl_int answer_extension_names(Query query);
cl_int answer_extension_versions(Query query);
