// The scalar types by which memory is compared and shown.
#pragma once

#include "tools/replay/launch.h"

#define ELEMENT_TYPES "char|uchar|short|ushort|int|uint|long|ulong|half|float|double"

typedef struct {
    const char *name;
    unsigned size;
    enum { UNSIGNED, SIGNED, REAL, UNKNOWN } kind;
} ElementType;

// Takes a type as clGetKernelArgInfo names it, such as "float4*". NULL if that is no scalar or vector.
const ElementType *element_named(const char *name);
const ElementType *element_of_image(const ImageShape *image);
// For memory of this size, where nothing else is known.
const ElementType *element_unknown(size_t size);

long double element_value(const ElementType *type, const char *data);
const char *element_text(const ElementType *type, const char *data);
