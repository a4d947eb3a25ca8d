#include "tools/replay/elements.h"

#include <string.h>

static const ElementType types[] = {
    {"char", 1, SIGNED}, {"uchar", 1, UNSIGNED}, {"short", 2, SIGNED}, {"ushort", 2, UNSIGNED},
    {"int", 4, SIGNED},  {"uint", 4, UNSIGNED},  {"long", 8, SIGNED},  {"ulong", 8, UNSIGNED},
    {"half", 2, REAL},   {"float", 4, REAL},     {"double", 8, REAL},
};

const ElementType *element_named(const char *name) {
    if (!name) return NULL;
    name = replaced(replaced(name, "unsigned ", "u"), "atomic_", "");
    size_t length = strcspn(name, "0123456789* ");
    if (name[length + strspn(name + length, "0123456789* ")]) return NULL;
    for (const ElementType *type = types; type < types + COUNT_OF(types); type++)
        if (strlen(type->name) == length && !strncmp(name, type->name, length)) return type;
    return NULL;
}

const ElementType *element_of_image(const ImageShape *image) {
    switch (image->format.image_channel_data_type) {
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8: return element_named("char");
    case CL_UNORM_INT8:
    case CL_UNSIGNED_INT8: return element_named("uchar");
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16: return element_named("short");
    case CL_UNORM_INT16:
    case CL_UNSIGNED_INT16: return element_named("ushort");
    case CL_SIGNED_INT32: return element_named("int");
    case CL_UNSIGNED_INT32: return element_named("uint");
    case CL_HALF_FLOAT: return element_named("half");
    case CL_FLOAT: return element_named("float");
    default: return element_unknown(image->element_size);
    }
}

const ElementType *element_unknown(size_t size) {
    static const ElementType word = {"word", 4, UNKNOWN}, byte = {"byte", 1, UNKNOWN};
    return size % word.size ? &byte : &word;
}

static uint64_t bits_of(const ElementType *type, const char *data) {
    uint64_t bits = 0;
    memcpy(&bits, data, type->size);
    return bits;
}

long double element_value(const ElementType *type, const char *data) {
    union {
        uint64_t bits;
        _Float16 half;
        float single;
        double wide;
    } value = {bits_of(type, data)};
    if (type->kind == REAL) return type->size == 2 ? (float)value.half : type->size == 4 ? value.single : value.wide;
    unsigned spare = 64 - 8 * type->size;
    return type->kind == SIGNED ? (long double)((int64_t)(value.bits << spare) >> spare) : value.bits;
}

const char *element_text(const ElementType *type, const char *data) {
    long double value = element_value(type, data);
    const char *hex = TEXT("0x%0*llx", 2 * type->size, (unsigned long long)bits_of(type, data));
    if (type->kind == UNKNOWN) return hex;
    if (type->kind != REAL) return TEXT("%.0Lf", value);
    return __builtin_isnan(value) ? TEXT("nan(%s)", hex) : TEXT("%.*Lg", type->size == 8 ? 17 : 9, value);
}
