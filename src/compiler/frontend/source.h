// From OpenCL C to portable IR.
#pragma once

#include "compiler/frontend/job.h"

// Returns NULL if the log has an error.
LLVMModuleRef compile_source(Job *job);
