// The math functions, with their references and the error that the specification allows.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <mpfr.h>

typedef enum { HALF, FLOAT, DOUBLE, TYPE_COUNT } Type;

// A bound in ulp for a result that is exact or correctly rounded, and for a type that lacks the function.
#define EXACT 0.0
#define ABSENT (-1.0)

typedef struct {
    // OpenCL C in the arguments x, y, z of type T and the int n. The variables t and i take second results.
    const char *call;
    double ulp[TYPE_COUNT];

    // One of these is set.
    int (*of_x)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*of_xy)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    int (*of_xyz)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    int (*of_xn)(mpfr_ptr, mpfr_srcptr, long, mpfr_rnd_t);

    bool either_zero; // the sign of a zero result is not specified
    bool relaxed;     // built with -cl-fast-relaxed-math
    double absolute;  // an absolute error that is allowed whatever it is in ulp
    double low, high; // if not both 0, the bound holds only for arguments within these
} Function;

extern const Function functions[];
extern const size_t function_count;

static inline bool has_domain(const Function *function) { return function->low != function->high; }

// Whether the call starts with one of the prefixes, which end with NULL. An empty list selects every call.
bool is_selected(const Function *function, char **prefixes);
