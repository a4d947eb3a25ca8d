// Evaluates OpenCL C expressions over many operands, which travel as 64-bit patterns whatever their type.
#pragma once

#include "support/support.h"

typedef struct {
    const char *name;
    unsigned bits;
    bool is_signed;
    int precision, max_exponent; // as in float.h; 0 for an integer
} Scalar;

enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE, SCALAR_COUNT };
extern const Scalar scalars[SCALAR_COUNT];

typedef enum { TO_EVEN, TO_ZERO, UPWARD, DOWNWARD, ROUNDING_COUNT } Rounding;
extern const char *const rounding_suffixes[ROUNDING_COUNT];

// Every value of every scalar type is exact in it.
typedef long double Real;

Real decode(const Scalar *type, uint64_t bits);
Real lowest(const Scalar *type);
Real highest(const Scalar *type);
// The value of the type that `value` rounds to. An integer saturates.
Real round_to(const Scalar *type, Real value, Rounding rounding);
uint64_t encode(const Scalar *type, Real value);

uint64_t random_bits(void);

// CASES is a multiple of every vector width.
enum { CASES = 48 * 32, MAX_EXPRESSIONS = 96 };

typedef struct {
    const Scalar *type;
    unsigned width;
    uint64_t operands[3][CASES]; // a, b and c
    uint64_t results[MAX_EXPRESSIONS][CASES];
    const char *expressions[MAX_EXPRESSIONS];
    unsigned count;
    Arena arena;
} Evaluation;

// Starts with edge cases and seeded random operands. The result is valid until the next call.
Evaluation *new_evaluation(const Scalar *type, unsigned width);

// The expression may use a, b, c, the types T and TN, AS(type, x) and CONVERT(type, suffix, x). Returns its index.
unsigned add_expression(Evaluation *evaluation, const char *format, ...) __attribute__((format(printf, 2, 3)));
void evaluate(Evaluation *evaluation);

Real operand(const Evaluation *evaluation, unsigned which, unsigned index);

// A tolerance of 0 also compares the sign of a floating-point zero.
void expect_near(const Evaluation *evaluation, unsigned expression, unsigned index, const Scalar *type, Real expected,
                 Real tolerance);
void expect_exact(const Evaluation *evaluation, unsigned expression, unsigned index, const Scalar *type, Real expected);

// Runs the kernel "k" on two buffers, and reads the second back.
void run_kernel(const char *source, size_t global_size, size_t local_size, const void *in, size_t in_size, void *out,
                size_t out_size);
