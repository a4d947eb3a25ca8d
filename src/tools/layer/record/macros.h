// As much of the preprocessor as it takes to list the files that `#include MACRO(...)` may name.
#pragma once

#include "abi/wire.h"
#include "util/map.h"

// A zeroed one with an arena is empty. It points into the texts that it is given.
typedef struct {
    Arena *arena;
    Map by_hash;
} Macros;

typedef struct MacroUse {
    Span origin;
    const struct MacroUse *earlier;
} MacroUse;

// Takes "NAME(parameters) body" or "NAME=body", and keeps earlier definitions too. `origin` is where the user wrote it.
void define_macro(Macros *macros, Span definition, Span origin);
bool starts_with_macro(const Macros *macros, Span text);

typedef void NameVisitor(void *context, const char *name, const MacroUse *used);
// Visits each name that the operand may give, with the definitions that went into it.
void expand_file_names(const Macros *macros, Span operand, NameVisitor *visit, void *context);

// Without spaces and line continuations at its ends.
Span trimmed(Span text);
