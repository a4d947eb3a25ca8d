// The errors that only a whole program shows.
#pragma once

#include "compiler/portable/graph.h"
#include "compiler/portable/job.h"

// Reports what is undefined, recursive or called indirectly in all that a kernel reaches, its own node being the first.
// It uses the nodes' marks, so a fault that kernels share is reported once.
bool check_kernel(Job *job, NodeList reached);
