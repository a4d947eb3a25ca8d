// The words of build options, which quotes group as in a shell.
#pragma once

const char *skip_spaces(const char *text);
// Copies one word to `*out`, without its quotes and with a NUL, and moves `*out` past it.
// Returns where the word ends, or NULL if a quote is not closed.
const char *read_word(const char *text, char **out);
