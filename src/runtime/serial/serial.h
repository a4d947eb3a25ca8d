// Runs serial code (abi/serial.h), for checking and for debugging.
#pragma once

#include "abi/message.h"
#include "abi/serial.h"
#include "os/os.h"
#include "runtime/launch.h"

// settings.c
// CHECK_ACCESSES, KEEP_SOURCE_FORM, or 0 if the program's kernels are compiled as usual.
uint32_t serial_mode(const ProgramBinary *binary);

// Whether the process runs under `weft check` or `weft debug`.
bool serial_tool_is_running(void);

// Gives source that will be debugged a file, whose name is kept in `name`. Only a build `for_tool` heeds the tools.
void serial_name_source(Request *request, bool for_tool, char name[OS_PATH_BYTES]);

// groups.c
// `launch` is that of `run`, with its `host` set.
cl_int serial_run(const KernelRun *run, const Launch *launch, const CodeVariant *variant);
