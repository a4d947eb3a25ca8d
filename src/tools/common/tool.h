// What every command uses: memory that lasts until it exits, text, and a way to give up.
#pragma once

#include "util/arena.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// JSON values live here too, so none needs to be released.
extern Arena tool_arena;

#define TEXT(...) arena_printf(&tool_arena, __VA_ARGS__)

// A row of a command's help.
typedef struct {
    const char *text, *meaning;
} Explained;

void tool_start(const char *title);
// These write a line to standard error, after the command's title.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fail(...) (complain(__VA_ARGS__), exit(EXIT_FAILURE))

typedef enum { BOLD = 1, DIM = 2, RED = 31, GREEN = 32, YELLOW = 33 } Paint;

bool wants_colour(FILE *out);
// `text` in colour if `out` wants it.
const char *painted(FILE *out, Paint paint, const char *text);
const char *replaced(const char *text, const char *old, const char *new);
bool ends_with(const char *text, const char *end);
// The position of `value` in a list such as "a|b", in either case, or -1.
int choice_index(const char *choices, const char *value);
const char *shell_quoted(const char *word);
const char *size_text(double bytes);
void print_json(FILE *out, const json_t *value);

// The contents of a file that was built in with EMBED, followed by a NUL.
#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" TOOLS_DIR "/" path "\"\n.byte 0\n.popsection");              \
    extern const char name[] __attribute__((visibility("hidden")))
