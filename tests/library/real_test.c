// The relational, common and geometric functions, against long double.
#include "library/values.h"

#include <math.h>

static Real epsilon(const Scalar *type) { return ldexpl(1, 1 - type->precision); }
static Real least_normal(const Scalar *type) { return ldexpl(1, 2 - type->max_exponent); }

#define PREDICATES(X)                                                                                                  \
    X("isequal(a, b)", a == b)                                                                                         \
    X("isnotequal(a, b)", a != b)                                                                                      \
    X("isgreater(a, b)", a > b)                                                                                        \
    X("isgreaterequal(a, b)", a >= b)                                                                                  \
    X("isless(a, b)", a < b)                                                                                           \
    X("islessequal(a, b)", a <= b)                                                                                     \
    X("islessgreater(a, b)", a<b || a> b)                                                                              \
    X("isordered(a, b)", !isunordered(a, b))                                                                           \
    X("isunordered(a, b)", isunordered(a, b))                                                                          \
    X("isfinite(a)", isfinite(a))                                                                                      \
    X("isinf(a)", isinf(a))                                                                                            \
    X("isnan(a)", isnan(a))                                                                                            \
    X("isnormal(a)", isfinite(a) && fabsl(a) >= least_normal(type))                                                    \
    X("signbit(a)", signbit(a))

static void check_predicates(const Scalar *type, unsigned width, const Scalar *result) {
    Evaluation *e = new_evaluation(type, width);
#define ADD(expression, ...) add_expression(e, expression);
    PREDICATES(ADD)
    evaluate(e);
    for (unsigned i = 0; i < CASES; i++) {
        Real a = operand(e, 0, i), b = operand(e, 1, i);
        unsigned next = 0;
#define CHECK(expression, reference) expect_exact(e, next++, i, result, !(reference) ? 0 : width > 1 ? -1 : 1);
        PREDICATES(CHECK)
    }
}

static void predicates(void **state) {
    (void)state;
    for (unsigned t = HALF; t <= DOUBLE; t++) {
        check_predicates(&scalars[t], 1, &scalars[INT]);
        check_predicates(&scalars[t], 2, &scalars[SHORT + 2 * (t - HALF)]);
    }
}

static void use_moderate_operands(Evaluation *e) {
    for (unsigned i = 0; i < 3 * CASES; i++)
        e->operands[i / CASES][i % CASES] = encode(e->type, ldexpl((int64_t)random_bits(), -61));
}

static Real smooth(Real t) { return t < 0 ? 0 : t > 1 ? 1 : t * t * (3 - 2 * t); }

// X(expression, reference, tolerance in epsilons)
#define COMMON(X)                                                                                                      \
    X("min(a, b)", fminl(a, b), 0)                                                                                     \
    X("max(a, (T)1)", fmaxl(a, 1), 0)                                                                                  \
    X("clamp(a, (T)-1, (T)2)", fminl(fmaxl(a, -1), 2), 0)                                                              \
    X("step(a, b)", b >= a, 0)                                                                                         \
    X("degrees(a)", a * 180 / acosl(-1), 128 * fabsl(a))                                                               \
    X("radians(a)", a *acosl(-1) / 180, 0.1)                                                                           \
    X("mix(a, b, (T)0.25)", a + (b - a) / 4, 8)                                                                        \
    X("smoothstep((T)-1, (T)3, a)", smooth((a + 1) / 4), 4)

static void common_functions(void **state) {
    (void)state;
    for (const Scalar *type = &scalars[HALF]; type <= &scalars[DOUBLE]; type++) {
        Evaluation *e = new_evaluation(type, 2);
        use_moderate_operands(e);
        COMMON(ADD)
        evaluate(e);
        for (unsigned i = 0; i < CASES; i++) {
            Real a = operand(e, 0, i), b = operand(e, 1, i);
            unsigned next = 0;
#define CHECK_NEAR(expression, reference, error) expect_near(e, next++, i, type, reference, (error) * epsilon(type));
            COMMON(CHECK_NEAR)
        }
    }
}

static void special_operands(void **state) {
    (void)state;
    Evaluation *e = new_evaluation(&scalars[FLOAT], 1);
    add_expression(e, "sign(a)");
    add_expression(e, "clamp(a, 1.0f, 2.0f)");
    evaluate(e);
    for (unsigned i = 0; i < CASES; i++) {
        Real a = operand(e, 0, i);
        expect_exact(e, 0, i, e->type, isnan(a) ? 0 : a == 0 ? a : copysignl(1, a));
        expect_exact(e, 1, i, e->type, fminl(fmaxl(a, 1), 2));
    }
}

// Over the vectors that hold case i of two operands.
static Real dot(const Evaluation *e, unsigned left, unsigned right, unsigned i) {
    Real sum = 0;
    for (unsigned j = i - i % e->width; j < i - i % e->width + e->width; j++)
        sum += operand(e, left, j) * operand(e, right, j);
    return sum;
}

static Real normalized(const Evaluation *e, unsigned i) {
    Real a = operand(e, 0, i), norm = sqrtl(dot(e, 0, 0, i)), infinities = 0;
    if (!isinf(norm)) return norm == 0 ? a : a / norm;
    for (unsigned j = 0; j < e->width; j++) infinities += !!isinf(operand(e, 0, i - i % e->width + j));
    return copysignl(!!isinf(a), a) / sqrtl(infinities);
}

// The operands include zeros, infinities, and those whose squares overflow or underflow.
static void norms(void **state) {
    (void)state;
    for (const Scalar *type = &scalars[HALF]; type <= &scalars[DOUBLE]; type++)
        for (unsigned width = 1; width <= 4; width++) {
            Evaluation *e = new_evaluation(type, width);
            add_expression(e, "(TN)length(a)");
            add_expression(e, "normalize(a)");
            evaluate(e);
            for (unsigned i = 0; i < CASES; i++) {
                Real norm = sqrtl(dot(e, 0, 0, i)), direction = normalized(e, i), error = 3 * epsilon(type);
                if (norm <= highest(type)) expect_near(e, 0, i, type, norm, error * fmaxl(norm, least_normal(type)));
                expect_near(e, 1, i, type, direction, error * fmaxl(fabsl(direction), least_normal(type)));
            }
        }
}

static void products(void **state) {
    (void)state;
    for (const Scalar *type = &scalars[HALF]; type <= &scalars[DOUBLE]; type++) {
        Evaluation *e = new_evaluation(type, 3);
        use_moderate_operands(e);
        add_expression(e, "(TN)dot(a, b)");
        add_expression(e, "cross(a, b)");
        add_expression(e, "(TN)distance(a, (TN)0)");
        add_expression(e, "fast_normalize(convert_float3(a)) * fast_length(convert_float3(a))");
        evaluate(e);
        for (unsigned i = 0; i < CASES; i++) {
            unsigned j = i - i % 3 + (i + 1) % 3, k = i - i % 3 + (i + 2) % 3;
            Real error = 64 * epsilon(type);
            expect_near(e, 0, i, type, dot(e, 0, 1, i), error);
            expect_near(e, 1, i, type, operand(e, 0, j) * operand(e, 1, k) - operand(e, 0, k) * operand(e, 1, j),
                        error);
            expect_near(e, 2, i, type, sqrtl(dot(e, 0, 0, i)), error);
            expect_near(e, 3, i, &scalars[FLOAT], operand(e, 0, i), 0.004);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicates), cmocka_unit_test(common_functions), cmocka_unit_test(special_operands),
        cmocka_unit_test(norms),      cmocka_unit_test(products),
    };
    return RUN_TESTS(tests);
}
