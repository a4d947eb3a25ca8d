// From a kernel's IR to its KernelInfo.
#pragma once

#include "abi/kernel_info.h"
#include "compiler/portable/graph.h"
#include "compiler/portable/job.h"

#define UNIFORM_GROUPS_ATTRIBUTE "uniform-work-group-size"

// `reached` is all that the kernel reaches, its own node being the first.
bool describe_kernel(Job *job, NodeList reached, KernelInfo *info);
