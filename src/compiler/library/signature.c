#include "compiler/library/signature.h"

#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A code of one or two letters, or the name of a type.
static const char *const spellings[TYPE_KIND_COUNT] = {
    [TYPE_VOID] = "v",
    [TYPE_BOOL] = "b",
    [TYPE_CHAR] = "c",
    [TYPE_UCHAR] = "h",
    [TYPE_SHORT] = "s",
    [TYPE_USHORT] = "t",
    [TYPE_INT] = "i",
    [TYPE_UINT] = "j",
    [TYPE_LONG] = "l",
    [TYPE_ULONG] = "m",
    [TYPE_HALF] = "Dh",
    [TYPE_FLOAT] = "f",
    [TYPE_DOUBLE] = "d",
    [TYPE_IMAGE1D] = "ocl_image1d",
    [TYPE_IMAGE1D_ARRAY] = "ocl_image1darray",
    [TYPE_IMAGE1D_BUFFER] = "ocl_image1dbuffer",
    [TYPE_IMAGE2D] = "ocl_image2d",
    [TYPE_IMAGE2D_ARRAY] = "ocl_image2darray",
    [TYPE_IMAGE2D_DEPTH] = "ocl_image2ddepth",
    [TYPE_IMAGE2D_ARRAY_DEPTH] = "ocl_image2darraydepth",
    [TYPE_IMAGE3D] = "ocl_image3d",
    [TYPE_SAMPLER] = "ocl_sampler",
    [TYPE_EVENT] = "ocl_event",
    [TYPE_CLK_EVENT] = "ocl_clkevent",
    [TYPE_QUEUE] = "ocl_queue",
    [TYPE_RESERVE_ID] = "ocl_reserveid",
};

static bool is_named(TypeKind kind) { return kind >= TYPE_IMAGE1D; }
static bool is_image(TypeKind kind) { return kind >= TYPE_IMAGE1D && kind <= TYPE_IMAGE3D; }

// ---- Writing ----

__attribute__((format(printf, 2, 3))) static void append(Symbol *symbol, const char *format, ...) {
    size_t used = strlen(symbol->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(symbol->text + used, sizeof symbol->text - used, format, arguments);
    va_end(arguments);
}

Symbol mangle_builtin(const Signature *signature) {
    Symbol symbol = {"_Z"};
    append(&symbol, "%zu%s%s", strlen(signature->name), signature->name, signature->count ? "" : "v");
    for (unsigned i = 0; i < signature->count; i++) {
        ParamType type = signature->params[i];
        if (type.pointer) append(&symbol, "P");
        if (type.pointer && type.address_space) append(&symbol, "U3AS%d", type.address_space);
        if (type.width > 1) append(&symbol, "Dv%d_", type.width);
        if (is_named(type.kind)) append(&symbol, "%zu", strlen(spellings[type.kind]));
        append(&symbol, "%s", spellings[type.kind]);
    }
    return symbol;
}

// The library cannot name Clang's opaque types, so it takes an image as a pointer to a struct of that name, and any
// other handle as an integer.
Symbol library_symbol(const Signature *signature) {
    Signature plain = *signature;
    for (unsigned i = 0; i < plain.count; i++) {
        ParamType *type = &plain.params[i];
        type->address_space = 0;
        if (is_image(type->kind))
            type->pointer = false;
        else if (is_named(type->kind))
            type->kind = type->kind == TYPE_SAMPLER ? TYPE_UINT : TYPE_ULONG;
    }
    Symbol symbol = {LIBRARY_PREFIX};
    append(&symbol, "%s", mangle_builtin(&plain).text);
    return symbol;
}

// ---- Reading ----

typedef struct {
    const char *next;
    ParamType seen[4 * MAX_BUILTIN_PARAMS]; // what a substitution may refer to
    unsigned seen_count;
} Demangler;

static bool skip(Demangler *reader, const char *text) {
    size_t length = strlen(text);
    if (strncmp(reader->next, text, length) != 0) return false;
    reader->next += length;
    return true;
}

static unsigned long read_number(Demangler *reader, int base) {
    char *end;
    unsigned long number = strtoul(reader->next, &end, base);
    reader->next = end;
    return number;
}

static bool read_name(Demangler *reader, char name[MAX_BUILTIN_NAME]) {
    size_t length = read_number(reader, 10);
    if (!length || length >= MAX_BUILTIN_NAME || bounded_length(reader->next, length) < length) return false;
    snprintf(name, MAX_BUILTIN_NAME, "%.*s", (int)length, reader->next);
    reader->next += length;
    return true;
}

static bool remember(Demangler *reader, const ParamType *type) {
    if (reader->seen_count == sizeof reader->seen / sizeof *type) return false;
    reader->seen[reader->seen_count++] = *type;
    return true;
}

// Clang writes ocl_image2d_array_ro where SPIR has ocl_image2darray.
static bool is_spelling(const char *name, const char *spelling) {
    while (*spelling) {
        if (*name == '_' && *spelling != '_') name++;
        if (*name++ != *spelling++) return false;
    }
    return !*name || !strcmp(name, "_ro") || !strcmp(name, "_wo") || !strcmp(name, "_rw");
}

static bool read_named_type(Demangler *reader, ParamType *type) {
    char name[MAX_BUILTIN_NAME];
    if (!read_name(reader, name)) return false;
    type->kind = TYPE_INT;
    if (!strcmp(name, "memory_order") || !strcmp(name, "memory_scope")) return true;
    for (type->kind = TYPE_IMAGE1D; type->kind < TYPE_KIND_COUNT; type->kind++)
        if (is_spelling(name, spellings[type->kind])) return true;
    return false;
}

static bool read_scalar(Demangler *reader, ParamType *type) {
    type->kind = TYPE_CHAR;
    if (skip(reader, "a")) return true;
    for (type->kind = TYPE_VOID; !is_named(type->kind); type->kind++)
        if (skip(reader, spellings[type->kind])) return true;
    return false;
}

static bool read_vector(Demangler *reader, ParamType *type) {
    unsigned long width = read_number(reader, 10);
    type->width = width;
    return width >= 2 && width <= 16 && skip(reader, "_") && read_scalar(reader, type);
}

static bool read_substitution(Demangler *reader, ParamType *type) {
    unsigned long index = *reader->next == '_' ? 0 : read_number(reader, 36) + 1;
    // No built-in takes two images, and some producers of SPIR do not count the one that it takes.
    if (index < reader->seen_count && is_image(reader->seen[index].kind)) index++;
    if (index >= reader->seen_count) return false;
    *type = reader->seen[index];
    return skip(reader, "_");
}

static bool read_value_type(Demangler *reader, ParamType *type) {
    if (skip(reader, "S")) return read_substitution(reader, type);
    if (skip(reader, "U7_Atomic")) return read_scalar(reader, type) && remember(reader, type);
    if (skip(reader, "Dv")) return read_vector(reader, type) && remember(reader, type);
    if (isdigit((unsigned char)*reader->next)) return read_named_type(reader, type) && remember(reader, type);
    return read_scalar(reader, type);
}

// Clang writes the address space before the other qualifiers and SPIR after them. Together they are one substitution,
// even when the address space is the private one, which is not written.
static bool read_pointer(Demangler *reader, ParamType *type) {
    uint8_t address_space = 0;
    for (;;) {
        if (skip(reader, "U3AS") && isdigit((unsigned char)*reader->next))
            address_space = *reader->next++ - '0';
        else if (!skip(reader, "r") && !skip(reader, "V") && !skip(reader, "K"))
            break;
    }
    if (!read_value_type(reader, type) || type->pointer) return false;
    if (address_space) type->address_space = address_space;
    if (!remember(reader, type)) return false;
    type->pointer = true;
    return remember(reader, type);
}

bool demangle_builtin(const char *symbol, Signature *signature) {
    Demangler reader = {.next = symbol};
    *signature = (Signature){0};
    if (!skip(&reader, "_Z"))
        return !strncmp(symbol, "__", 2) &&
               snprintf(signature->name, sizeof signature->name, "%s", symbol) < MAX_BUILTIN_NAME;
    if (!read_name(&reader, signature->name)) return false;
    if (!strcmp(reader.next, "v")) return true;
    do {
        if (signature->count == MAX_BUILTIN_PARAMS) return false;
        ParamType *type = &signature->params[signature->count++];
        if (!(skip(&reader, "P") ? read_pointer(&reader, type) : read_value_type(&reader, type))) return false;
    } while (*reader.next);
    return true;
}
