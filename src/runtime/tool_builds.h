// Under `weft check`, `weft debug` and `weft profile`, kernels come from a second build with debug information.
// The first is the one that applications store, so a stored binary does not show which tool was running.
#pragma once

#include "runtime/module.h"

// Takes over a module, and gives the one to run. If a tool is running but must do without lines, `log` says why.
Module *module_for_tools(Module *module, Bytes *log);
