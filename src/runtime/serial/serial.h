// Runs serial code (abi/serial.h), for checking and for debugging.
#pragma once

#include "abi/message.h"
#include "abi/serial.h"
#include "runtime/launch.h"

// settings.c
// CHECK_ACCESSES, KEEP_SOURCE_FORM, or 0 if the program's kernels are compiled as usual.
uint32_t serial_mode(const ProgramBinary *binary);

typedef struct {
    Bytes options;
    char name[PATH_MAX];
} SerialRequest;

// Asks for what checking or a debugger needs of a build. The request then points into `storage`.
void serial_amend_request(Request *request, SerialRequest *storage);

// groups.c
// `launch` is that of `run`, with its `host` set.
cl_int serial_run(const KernelRun *run, const Launch *launch, const CodeVariant *variant);
