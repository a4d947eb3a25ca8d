#include "tools/common/api.h"

#include "util/arena.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *group, *name;
    long long value;
} constants[] = {
#define CONSTANT(group, name) {group, #name, name},
#include "api_constants.inc"
};

const char *constant_name(const char *group, long long value) {
    for (unsigned i = 0; i < COUNT_OF(constants); i++)
        if (constants[i].value == value && !strcmp(constants[i].group, group)) return constants[i].name;
    return NULL;
}

void append_flags(Bytes *out, const char *group, cl_bitfield flags) {
    const char *name = constant_name(group, (long long)flags);
    if (name || !flags) bytes_printf(out, "%s", name ? name : "0");
    for (cl_bitfield rest = name ? 0 : flags; rest; rest &= rest - 1) {
        cl_bitfield bit = rest & -rest;
        if (rest != flags) bytes_printf(out, "|");
        if ((name = constant_name(group, (long long)bit)))
            bytes_printf(out, "%s", name);
        else
            bytes_printf(out, "%#llx", (unsigned long long)bit);
    }
}

const char *error_name(cl_int error) {
    static _Thread_local char number[32];
    const char *name = constant_name("error", error);
    if (name) return name;
    snprintf(number, sizeof number, "error %d", error);
    return number;
}
