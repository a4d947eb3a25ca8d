#include "util/words.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static bool is_space(char c) { return isspace((unsigned char)c); }

const char *skip_spaces(const char *text) {
    while (is_space(*text)) text++;
    return text;
}

// The length of the character constant at `text`, or 0 if its quote is there to group words.
static size_t character_constant(const char *text) {
    if (text[0] != '\'' || !text[1]) return 0;
    if (text[1] != '\\') return text[2] == '\'' ? 3 : 0;
    const char *end = text[2] ? strchr(text + 3, '\'') : NULL;
    return end ? (size_t)(end + 1 - text) : 0;
}

const char *read_word(const char *text, char **out) {
    char quote = 0;
    while (*text && (quote || !is_space(*text))) {
        size_t constant = quote ? 0 : character_constant(text);
        if (constant) {
            *out = (char *)memcpy(*out, text, constant) + constant;
            text += constant;
        } else if (*text == '\\' && quote != '\'' && (text[1] == '"' || (!quote && text[1] == ' '))) {
            *(*out)++ = text[1];
            text += 2;
        } else if (quote ? *text == quote : *text == '"' || (*text == '\'' && strchr(text + 1, '\''))) {
            quote = quote ? 0 : *text;
            text++;
        } else {
            *(*out)++ = *text++;
        }
    }
    *(*out)++ = 0;
    return quote ? NULL : text;
}
