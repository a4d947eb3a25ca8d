// The passes that make serial code (abi/serial.h). Each file opens with its contract.
#pragma once

#include "abi/serial.h"
#include "compiler/ir/unit.h"

// debugging.c
// A copy of the module with debug information that gdb can read, or NULL.
LLVMModuleRef with_plain_debug_information(LLVMModuleRef module);

// origins.c

// The address at which a pointer's origin starts, and that of its Origin. The latter is NULL if it needs no checks.
typedef struct {
    Value base, origin;
} Provenance;

typedef struct {
    Unit *unit;
    Map known; // from a pointer to its Provenance
} Tracer;

void start_tracing(Tracer *tracer, Unit *unit);
Provenance provenance_of(Tracer *tracer, Value pointer);
// A variable of the module that holds a string's address and then numbers.
Value define_record(const Ir *ir, const char *name, const char *text, const uint64_t *numbers, unsigned count);

// convergence.c
// The collective that a call is, or COLLECTIVE_REJOIN if it is none.
Collective collective_of(Value call);

// primitives.c
Value running_item(const Ir *ir);
Value build_barrier(const Ir *ir, Value site);
