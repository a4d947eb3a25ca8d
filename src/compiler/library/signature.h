// The name and parameter types of a built-in, and their Itanium mangling.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_CHAR,
    TYPE_UCHAR,
    TYPE_SHORT,
    TYPE_USHORT,
    TYPE_INT, // also memory_order, memory_scope and clk_profiling_info
    TYPE_UINT,
    TYPE_LONG,
    TYPE_ULONG,
    TYPE_HALF,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_IMAGE1D,
    TYPE_IMAGE1D_ARRAY,
    TYPE_IMAGE1D_BUFFER,
    TYPE_IMAGE2D,
    TYPE_IMAGE2D_ARRAY,
    TYPE_IMAGE2D_DEPTH,
    TYPE_IMAGE2D_ARRAY_DEPTH,
    TYPE_IMAGE3D,
    TYPE_SAMPLER,
    TYPE_EVENT,
    TYPE_CLK_EVENT,
    TYPE_QUEUE,
    TYPE_RESERVE_ID,
    TYPE_KIND_COUNT
} TypeKind;

// Qualifiers, _Atomic and image access choose no overload, so they are left out.
typedef struct {
    TypeKind kind;
    uint8_t width;         // of a vector; 0 for a scalar
    bool pointer;          // to the type above
    uint8_t address_space; // of the pointer
} ParamType;

enum { MAX_BUILTIN_NAME = 64, MAX_BUILTIN_PARAMS = 8, MAX_BUILTIN_SYMBOL = 320 };

typedef struct {
    char name[MAX_BUILTIN_NAME];
    ParamType params[MAX_BUILTIN_PARAMS];
    unsigned count;
} Signature;

typedef struct {
    char text[MAX_BUILTIN_SYMBOL];
} Symbol;

// A declaration under this symbol may differ from OpenCL C's in the width of a scalar integer, such as i1 for a
// predicate, and in the address space of a pointer: the linker converts arguments and results.
Symbol mangle_builtin(const Signature *signature);

// Reads Clang's, SPIR's and mangle_builtin's symbols. One that starts with __ is a name without parameters.
bool demangle_builtin(const char *symbol, Signature *signature);

// All the library's symbols start with this, which no symbol of a program can.
#define LIBRARY_PREFIX "weft."

// The symbol of the library's definition, which serves all address spaces.
Symbol library_symbol(const Signature *signature);
