// Inline assembly. Programs use an empty statement to steer an optimiser; instructions have no meaning in a kernel.
#pragma once

#include "compiler/portable/job.h"

// Replaces each empty statement by what it does. Those with instructions stay, to be refused if a kernel reaches them,
// but outside a function they fail at once.
bool remove_empty_assembly(Job *job, LLVMModuleRef module);
