// The declarations that a program sees without including anything.
#pragma once

#include "abi/wire.h"

// Types, constants and macros.
Span base_header(void);

// Built-ins that Clang does not know. Few programs use them, so each set is declared only for those that name it.
typedef struct {
    const char *name;    // of its header
    const char *mention; // part of the name of each of its functions, or of the error that its absence causes
    const char *text;
} ExtraHeader;

enum { EXTRA_HEADER_COUNT = 3 };
extern const ExtraHeader extra_headers[EXTRA_HEADER_COUNT];
