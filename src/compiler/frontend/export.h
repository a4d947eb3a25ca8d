// OpenCL C in the forms that other compilers read.
#pragma once

#include "compiler/portable/job.h"

// Serves REQUEST_SPIR and REQUEST_SPIRV.
bool export_source(Job *job, Bytes *output);
