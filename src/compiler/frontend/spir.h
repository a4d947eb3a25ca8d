// From SPIR 1.2 to portable IR.
#pragma once

#include "compiler/portable/job.h"

// Returns NULL if the log has an error.
LLVMModuleRef read_spir(Job *job);
