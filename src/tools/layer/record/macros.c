#include "tools/layer/record/macros.h"

#include "abi/binary.h"

#include <ctype.h>
#include <string.h>

enum { MAX_PARAMETERS = 8, MAX_DEPTH = 32, MAX_STEPS = 2000, MAX_NAME_BYTES = 4096 };

typedef struct Macro {
    Span parameters, body, origin; // `parameters` starts with its "(", or is empty
    struct Macro *other;           // definition of the same name
} Macro;

typedef struct {
    Span items[MAX_PARAMETERS];
    unsigned count;
} Operands;

typedef struct {
    const Macros *macros;
    NameVisitor *visit;
    void *context;
    unsigned steps;
} Expansion;

static bool is_blank(char c) { return isspace((unsigned char)c) || c == '\\'; }

static Span after(Span text, size_t count) { return (Span){text.data + count, text.size - count}; }

Span trimmed(Span text) {
    while (text.size && is_blank(*text.data)) text = after(text, 1);
    while (text.size && is_blank(text.data[text.size - 1])) text.size--;
    return text;
}

static bool starts_with(Span text, char c) { return text.size && *text.data == c; }

static bool equals(Span a, Span b) { return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size)); }

// A word, a string, or else one character.
static Span first_token(Span text) {
    size_t size = 0;
    while (size < text.size && (isalnum((unsigned char)text.data[size]) || text.data[size] == '_')) size++;
    const char *closing = starts_with(text, '"') ? memchr(text.data + 1, '"', text.size - 1) : NULL;
    return (Span){text.data, closing ? (size_t)(closing + 1 - text.data) : size ? size : text.size > 0};
}

// Reads "(a, b)" and returns its length, or 0 if the text does not start so.
static size_t read_operands(Span text, Operands *operands) {
    *operands = (Operands){0};
    if (!starts_with(text, '(')) return 0;
    for (size_t i = 1, start = 1, depth = 0; i < text.size && operands->count < MAX_PARAMETERS; i++) {
        char c = text.data[i];
        if (!depth && (c == ',' || c == ')')) {
            operands->items[operands->count++] = trimmed((Span){text.data + start, i - start});
            if (c == ')') return i + 1;
            start = i + 1;
        }
        depth += (c == '(') - (c == ')');
    }
    return 0;
}

// Names that share a hash only add candidates.
static const void *key_of(Span name) { return (const void *)(uintptr_t)(content_hash(name) | 1); }

void define_macro(Macros *macros, Span definition, Span origin) {
    Span name = first_token(definition), rest = after(definition, name.size);
    Operands unused;
    Macro macro = {.parameters = {rest.data, read_operands(rest, &unused)}, .origin = origin};
    rest = after(rest, macro.parameters.size);
    macro.body = trimmed(after(rest, starts_with(rest, '=')));
    macro.other = map_get(&macros->by_hash, key_of(name));
    map_put(macros->arena, &macros->by_hash, key_of(name), arena_copy(macros->arena, &macro, sizeof macro));
}

bool starts_with_macro(const Macros *macros, Span text) { return map_get(&macros->by_hash, key_of(first_token(text))); }

// Appends the body with its parameters replaced. A name has no use for the quotes that "#" would add.
static void substitute(Bytes *out, const Macro *macro, const Operands *arguments) {
    Operands parameters;
    read_operands(macro->parameters, &parameters);
    for (Span rest = macro->body; rest.size;) {
        Span token = first_token(rest), next = trimmed(rest);
        if (starts_with(next, '#')) {
            rest = trimmed(after(next, 1));
            continue;
        }
        rest = after(rest, token.size);
        unsigned i = 0;
        while (i < parameters.count && !equals(token, parameters.items[i])) i++;
        if (i < parameters.count && i < arguments->count) token = arguments->items[i];
        bytes_append(out, token.data, token.size);
    }
}

static void finish(const Expansion *expansion, Span text, const MacroUse *used) {
    char name[MAX_NAME_BYTES + 1], *end = name;
    for (text = trimmed(text); text.size; text = after(text, 1))
        if (!strchr("\"<>", *text.data)) *end++ = *text.data;
    *end = 0;
    expansion->visit(expansion->context, name, used);
}

// A macro may be undefined where it is used, so each is also left as it stands.
static void expand(Expansion *expansion, Span text, size_t done, const MacroUse *used, unsigned depth) {
    if (depth > MAX_DEPTH || text.size > MAX_NAME_BYTES || ++expansion->steps > MAX_STEPS) return;
    for (Span token; done < text.size; done += token.size) {
        token = first_token(after(text, done));
        for (const Macro *macro = map_get(&expansion->macros->by_hash, key_of(token)); macro; macro = macro->other) {
            Operands arguments = {0};
            Span rest = after(text, done + token.size);
            if (macro->parameters.size) {
                size_t length = read_operands(rest = trimmed(rest), &arguments);
                if (!length) continue;
                rest = after(rest, length);
            }
            Bytes changed = {0};
            bytes_append(&changed, text.data, done);
            substitute(&changed, macro, &arguments);
            bytes_append(&changed, rest.data, rest.size);
            if (!changed.failed)
                expand(expansion, bytes_span(&changed), done, &(MacroUse){macro->origin, used}, depth + 1);
            bytes_free(&changed);
        }
    }
    finish(expansion, text, used);
}

void expand_file_names(const Macros *macros, Span operand, NameVisitor *visit, void *context) {
    expand(&(Expansion){macros, visit, context, 0}, operand, starts_with(operand, '<') ? operand.size : 0, NULL, 0);
}
