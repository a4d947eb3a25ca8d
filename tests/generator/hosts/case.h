// A case is a file of OpenCL C whose lines that start with "//! " say how to run it. README.md lists them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_LINES = 1024, MAX_VALUE_BYTES = 1024 };

// Words of the form KEY=VALUE, each after a space.
typedef const char *Line;

typedef struct {
    Line items[MAX_LINES];
    unsigned count;
} Lines;

typedef struct {
    char *source, *text;
    Line options;
    Lines variants, memories, launches;
} Case;

typedef struct {
    unsigned dimensions;
    size_t global[3], local[3], offset[3];
} Range;

typedef struct {
    enum { ARGUMENT_MEMORY = 'm', ARGUMENT_LOCAL = 'l', ARGUMENT_VALUE = 'v', ARGUMENT_SAMPLER = 's' } kind;
    uint64_t number; // of the memory; or a size in bytes; or the sampler's bits
    uint64_t offset; // into the memory
    _Alignas(128) char value[MAX_VALUE_BYTES];
} Argument;

void read_case(Case *c, const char *path);
void free_case(Case *c);

// What follows "KEY=", up to the end of the line, or NULL.
const char *text_of(Line line, const char *key);
// 0 if the key is missing.
uint64_t number_of(Line line, const char *key);
bool has_value(Line line, const char *key, const char *value);

// Ends the process by SIGPROF after so much more of its own CPU time, or never for 0. So neither the compiler nor a
// busy machine can be taken for a hang.
void limit_time(uint64_t seconds);

Range range_of(Line launch);
// Reads one argument of a launch and moves past it. A value may hold the addresses of memories.
bool next_argument(const char **text, char *const *addresses, Argument *argument);
// Returns how many bytes it read.
size_t read_hex(const char **text, char *bytes);
