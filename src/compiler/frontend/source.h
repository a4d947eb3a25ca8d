// From OpenCL C to portable IR.
#pragma once

#include "compiler/portable/job.h"

// REQUEST_SPIRV gets IR for this target instead. Version 1.2 is the latest that OpenCL 2.2 drivers read.
#define SPIRV_TRIPLE "spirv64v1.2-unknown-unknown"

// Returns NULL if the log has an error.
LLVMModuleRef compile_source(Job *job);
