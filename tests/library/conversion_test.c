// Every explicit conversion, against rounding in long double.
#include "library/values.h"

static void check_conversions(const Scalar *from, const Scalar *first, const Scalar *last, unsigned width) {
    Evaluation *e = new_evaluation(from, width);
    struct {
        const Scalar *to;
        Rounding rounding;
        bool may_overflow;
    } forms[MAX_EXPRESSIONS];
    for (const Scalar *to = first; to <= last; to++)
        for (int saturates = 0; saturates <= !to->precision; saturates++)
            for (Rounding mode = 0; mode <= ROUNDING_COUNT; mode++) {
                bool plain = mode == ROUNDING_COUNT;
                unsigned index = add_expression(e, "CONVERT(%s, %s%s, a)", to->name, saturates ? "_sat" : "",
                                                plain ? "" : rounding_suffixes[mode]);
                forms[index].to = to;
                forms[index].rounding = !plain ? mode : to->precision ? TO_EVEN : TO_ZERO;
                forms[index].may_overflow = !saturates && !to->precision;
            }
    evaluate(e);
    for (unsigned f = 0; f < e->count; f++)
        for (unsigned i = 0; i < CASES; i++) {
            const Scalar *to = forms[f].to;
            Real value = operand(e, 0, i), expected = round_to(to, value, forms[f].rounding);
            if (forms[f].may_overflow && !from->precision)
                expected = decode(to, (uint64_t)(__int128)value);
            else if (forms[f].may_overflow && !(value >= lowest(to) && value <= highest(to)))
                continue;
            expect_exact(e, f, i, to, expected);
        }
}

static void scalars_convert(void **state) {
    (void)state;
    for (unsigned from = 0; from < SCALAR_COUNT; from++)
        check_conversions(&scalars[from], &scalars[CHAR], &scalars[DOUBLE], 1);
}

static void vectors_convert(void **state) {
    (void)state;
    check_conversions(&scalars[FLOAT], &scalars[UCHAR], &scalars[UCHAR], 4);
    check_conversions(&scalars[UINT], &scalars[HALF], &scalars[FLOAT], 3);
    check_conversions(&scalars[UCHAR], &scalars[FLOAT], &scalars[FLOAT], 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(scalars_convert), cmocka_unit_test(vectors_convert)};
    return RUN_TESTS(tests);
}
