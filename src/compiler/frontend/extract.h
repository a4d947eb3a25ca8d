// The parts of an executable that become native objects.
#pragma once

#include "compiler/portable/job.h"

#include <llvm-c/TargetMachine.h>

// A module with one kernel and what it reaches, after lower_runtime_calls. All else that it defines is internal.
// Only those functions are read from the bitcode. Returns NULL if the log has an error.
LLVMModuleRef extract_kernel(Job *job, Span bitcode, const char *name);

// The ELF object that defines the program's variables.
bool make_data_object(Job *job, Span bitcode, LLVMTargetMachineRef machine, Bytes *output);
