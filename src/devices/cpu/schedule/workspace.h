// The memory, stack and floating-point mode that a thread needs in order to run kernels.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void WorkspaceFunction(void *argument, char *memory);

// Calls `function` with all three in place. False if they cannot be had.
bool workspace_call(size_t memory_bytes, size_t stack_bytes, WorkspaceFunction *function, void *argument);
