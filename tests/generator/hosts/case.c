#include "generator/hosts/case.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

static Line after_keyword(const char *line, const char *keyword) {
    return strncmp(line, keyword, strlen(keyword)) == 0 ? line + strlen(keyword) : NULL;
}

static void add_line(Lines *lines, Line line) {
    if (line && lines->count == MAX_LINES) errx(EXIT_FAILURE, "a case has too many lines");
    if (line) lines->items[lines->count++] = line;
}

void read_case(Case *c, const char *path) {
    *c = (Case){0};
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&c->source, &(size_t){0}, 0, file) < 0 || !(c->text = strdup(c->source)))
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    for (char *rest, *line = strtok_r(c->text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!c->options) c->options = after_keyword(line, "//! options");
        add_line(&c->variants, after_keyword(line, "//! variant"));
        add_line(&c->memories, after_keyword(line, "//! memory"));
        add_line(&c->launches, after_keyword(line, "//! launch"));
    }
}

void free_case(Case *c) {
    free(c->source);
    free(c->text);
}

const char *text_of(Line line, const char *key) {
    size_t length = strlen(key);
    for (const char *space = strchr(line, ' '); space; space = strchr(space + 1, ' '))
        if (strncmp(space + 1, key, length) == 0 && space[length + 1] == '=') return space + length + 2;
    return NULL;
}

uint64_t number_of(Line line, const char *key) {
    const char *text = text_of(line, key);
    return text ? strtoull(text, NULL, 0) : 0;
}

bool has_value(Line line, const char *key, const char *value) {
    const char *text = text_of(line, key);
    return text && strcspn(text, " ") == strlen(value) && strncmp(text, value, strlen(value)) == 0;
}

void limit_time(uint64_t seconds) { setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL); }

static uint64_t read_number(const char **text) { return strtoull(*text, (char **)text, 10); }

static unsigned read_sizes(const char *text, size_t *sizes) {
    unsigned count = 0;
    do sizes[count++] = read_number(&text);
    while (count < 3 && *text++ == ',');
    return count;
}

Range range_of(Line launch) {
    Range range = {.global = {1, 1, 1}, .local = {1, 1, 1}};
    range.dimensions = read_sizes(text_of(launch, "global"), range.global);
    read_sizes(text_of(launch, "local"), range.local);
    read_sizes(text_of(launch, "offset"), range.offset);
    return range;
}

size_t read_hex(const char **text, char *bytes) {
    size_t count = 0;
    for (; isxdigit(**text); *text += 2) bytes[count++] = (char)strtoul((char[]){(*text)[0], (*text)[1], 0}, NULL, 16);
    return count;
}

static size_t read_value(const char **text, char *const *addresses, char *value) {
    size_t size = read_hex(text, value);
    while (**text == '(') {
        ++*text;
        memcpy(value + size, &addresses[read_number(text)], sizeof(char *));
        ++*text;
        size += sizeof(char *) + read_hex(text, value + size + sizeof(char *));
    }
    return size;
}

bool next_argument(const char **text, char *const *addresses, Argument *argument) {
    if (!isalpha(**text)) return false;
    argument->kind = (unsigned char)*(*text)++;
    argument->number =
        argument->kind == ARGUMENT_VALUE ? read_value(text, addresses, argument->value) : read_number(text);
    argument->offset = **text == '+' ? read_number(text) : 0;
    *text += **text == ',';
    return true;
}
