// Compiling and linking: the requests that give a program binary.
#pragma once

#include "compiler/portable/job.h"

// Serves REQUEST_BUILD, REQUEST_COMPILE and REQUEST_LINK.
bool make_program(Job *job, Bytes *output);

// Reads bitcode, which must outlive the module if it is read lazily. Returns NULL if the log has an error.
LLVMModuleRef read_bitcode(Job *job, Span bitcode, bool lazily);

// Whether LLVM accepts the module.
bool verify_module(Job *job, LLVMModuleRef module);
