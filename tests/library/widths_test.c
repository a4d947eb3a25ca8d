// Each element of a vector gets the bits that a scalar gets, on rare paths too.
#include "library/values.h"

#include <string.h>

#define SECOND(type, call) "({ __typeof__(" type ") t; " call "; t; })"
#define COUNT "CONVERT(int, _sat, b)"

// Those with branches, loops, tables, second results or conversions.
static const char *const real_calls[] = {
    "sin(a)",
    "cos(a)",
    "tan(a)",
    "tanpi(a)",
    "expm1(a)",
    "log(a)",
    "log1p(a)",
    "cbrt(a)",
    "rsqrt(a)",
    "acos(a)",
    "erfc(a)",
    "tgamma(a)",
    "lgamma(a)",
    "ilogb(a)",
    "atan2(a, b)",
    "hypot(a, b)",
    "fmod(a, b)",
    "pow(a, b)",
    "pow(a, (TN)2.5f)",
    "pow(a, (TN)0.25f)",
    "pown(a, CONVERT(int, _sat, b))",
    "rootn(a, CONVERT(int, _sat, b))",
    "ldexp(a, CONVERT(int, _sat, b))",
    "nextafter(a, b)",
    "fma(a, b, c)",
    "fmin(a, b)",
    "clamp(a, (T)0, (T)1)",
    SECOND("+a", "sincos(a, &t)"),
    SECOND("+a", "fract(a, &t)"),
    SECOND(COUNT, "frexp(a, &t)"),
    SECOND(COUNT, "remquo(a, b, &t)"),
    SECOND(COUNT, "lgamma_r(a, &t)"),
    "CONVERT(uchar, , a)",
    "CONVERT(int, , a)",
    "CONVERT(uint, , a)",
    "CONVERT(ulong, , a)",
    "CONVERT(short, _sat_rte, a)",
    "CONVERT(uint, _sat, a)",
    "CONVERT(long, _sat_rtn, a)",
    "CONVERT(half, _rtp, a)",
};

static const char *const integer_calls[] = {
    "rotate(a, b)",
    "mul_hi(a, b)",
    "mad_sat(a, b, c)",
    "clz(a)",
    "abs_diff(a, b)",
    "bitfield_extract_signed(a, 1, 5)",
    "CONVERT(float, _rtz, a)",
    "CONVERT(char, _sat, a)",
};

static Evaluation *evaluated(const Scalar *type, unsigned width, const Evaluation *like, const char *const *calls,
                             size_t count) {
    Evaluation *e = new_evaluation(type, width);
    if (like) memcpy(e->operands, like->operands, sizeof e->operands);
    for (size_t i = 0; i < count; i++) add_expression(e, "%s", calls[i]);
    evaluate(e);
    return e;
}

static void compare(const Scalar *type, unsigned width, const char *const *calls, size_t count) {
    static Evaluation scalar;
    scalar = *evaluated(type, 1, NULL, calls, count);
    const Evaluation *vector = evaluated(type, width, &scalar, calls, count);
    for (size_t c = 0; c < count; c++)
        for (unsigned i = 0; i < CASES; i++)
            if (vector->results[c][i] != scalar.results[c][i])
                fail_msg("%s of %s%u (%La, %La) has the bits %llx, not %llx", calls[c], type->name, width,
                         operand(vector, 0, i), operand(vector, 1, i), (unsigned long long)vector->results[c][i],
                         (unsigned long long)scalar.results[c][i]);
}

static void reals_agree(void **state) {
    (void)state;
    compare(&scalars[HALF], 2, real_calls, COUNT_OF(real_calls));
    compare(&scalars[FLOAT], 8, real_calls, COUNT_OF(real_calls));
    compare(&scalars[DOUBLE], 3, real_calls, COUNT_OF(real_calls));
}

static void integers_agree(void **state) {
    (void)state;
    static const unsigned widths[] = {16, 3, 8, 4};
    for (unsigned t = CHAR; t <= ULONG; t++)
        compare(&scalars[t], widths[t / 2], integer_calls, COUNT_OF(integer_calls));
}

// Multiplying gives other bits than the general path.
static void each_element_has_its_own_literal_exponent(void **state) {
    (void)state;
    Evaluation *e = new_evaluation(&scalars[FLOAT], 2);
    add_expression(e, "pow(a, (TN)(11, b.y))");
    add_expression(e, "(TN)(pow(a.x, 11), pow(a.y, b.y))");
    evaluate(e);
    assert_memory_equal(e->results[0], e->results[1], sizeof e->results[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_agree),
        cmocka_unit_test(integers_agree),
        cmocka_unit_test(each_element_has_its_own_literal_exponent),
    };
    return RUN_TESTS(tests);
}
