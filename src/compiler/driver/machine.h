// The targets that this build has, and LLVM's code generator for each.
#pragma once

#include "compiler/targets/target.h"

// NULL if there is none with its id.
const Target *find_target(const VariantKey *key);

// The machine is kept for the life of the process.
LLVMTargetMachineRef target_machine(const Target *target, bool quick);

// How many of the code generator's optimisations run: the essential ones, those that take linear time, or all.
typedef enum { EFFORT_QUICK, EFFORT_LINEAR, EFFORT_FULL } Effort;
void set_effort(const Target *target, Effort effort);

// Whether the instruction scheduler spares registers.
void set_tracks_pressure(bool tracks);
