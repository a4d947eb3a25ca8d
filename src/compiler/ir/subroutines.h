// Functions that stay functions. A subroutine has the item function's standard parameters and then its own, which are
// scalars and pointers, and returns nothing. It has no barrier or sub-group function, and names no local variable.
#pragma once

#include "compiler/ir/unit.h"

#define SUBROUTINE_MARK "weft.subroutine"
#define NOINLINE_MARK "weft.noinline" // it stays a function in every variant
#define STRETCH_MARK "weft.stretch"   // see passes/outline.c
#define VECTOR_CODE_MARK "weft.vector"

// What holds of a pointer parameter at every call, and what the subroutine does through it.
typedef enum {
    POINTS_TO_PRIVATE = 1 << 0,
    POINTS_TO_UNSHARED = 1 << 1,
    POINTS_TO_SMALL = 1 << 2,
    IS_READ_THROUGH = 1 << 3,
    IS_WRITTEN_THROUGH = 1 << 4,
} ParameterFact;

static inline bool is_subroutine(Value value) { return LLVMIsAFunction(value) && has_mark(value, SUBROUTINE_MARK); }
static inline bool is_subroutine_call(Value value) {
    return LLVMIsACallInst(value) && is_subroutine(LLVMGetCalledValue(value));
}
bool is_own_parameter(Value value);

// 0 for any other value than an own parameter.
unsigned parameter_facts(Value value);
void add_parameter_facts(const Ir *ir, Value param, unsigned facts);

// The item function, and then the subroutines, each after all its callers.
ValueList list_bodies(const Unit *unit);

// Wraps a function that is still to be inlined in a subroutine, and calls that at these sites. They pass poison for the
// standard parameters, until passes/parameters.c knows the function that they end up in.
Value make_subroutine(const Unit *unit, Value function, ValueList sites);
