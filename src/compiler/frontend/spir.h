// From SPIR 1.2 to portable IR.
#pragma once

#include "compiler/frontend/job.h"

// Returns NULL if the log has an error.
LLVMModuleRef read_spir(Job *job);
