// The integer functions, against 128-bit arithmetic.
#include "library/values.h"

typedef __int128 Wide;
typedef unsigned __int128 Bits;

static Wide saturate(const Scalar *type, Wide value) {
    Wide low = lowest(type), high = highest(type);
    return value < low ? low : value > high ? high : value;
}

static Wide mad_sat(const Scalar *type, Wide a, Wide b, Wide c) {
    Bits sum = (Bits)a * b + c;
    return saturate(type, !type->is_signed && sum >> 64 ? UINT64_MAX : (Wide)sum);
}

static uint64_t reverse(uint64_t bits, unsigned count) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < count; i++) reversed |= (bits >> i & 1) << (count - 1 - i);
    return reversed;
}

// X(expression, reference). u is the bits of a, and n their number.
#define FUNCTIONS(X)                                                                                                   \
    X("abs(a)", a < 0 ? -a : a)                                                                                        \
    X("abs_diff(a, b)", a < b ? b - a : a - b)                                                                         \
    X("add_sat(a, b)", saturate(type, a + b))                                                                          \
    X("sub_sat(a, b)", saturate(type, a - b))                                                                          \
    X("hadd(a, b)", (a + b) >> 1)                                                                                      \
    X("rhadd(a, b)", (a + b + 1) >> 1)                                                                                 \
    X("min(a, b)", a < b ? a : b)                                                                                      \
    X("max(a, (T)7)", a < 7 ? 7 : a)                                                                                   \
    X("clamp(a, (T)3, (T)90)", a < 3 ? 3 : a > 90 ? 90 : a)                                                            \
    X("clz(a)", u ? __builtin_clzll(u) - (64 - n) : n)                                                                 \
    X("ctz(a)", u ? (unsigned)__builtin_ctzll(u) : n)                                                                  \
    X("popcount(a)", __builtin_popcountll(u))                                                                          \
    X("rotate(a, b)", ((Bits)u << n | u) >> (n - (b & (n - 1))))                                                       \
    X("mul_hi(a, b)", (Bits)a *b >> n)                                                                                 \
    X("mad_hi(a, b, c)", ((Bits)a * b >> n) + c)                                                                       \
    X("mad_sat(a, b, c)", mad_sat(type, a, b, c))                                                                      \
    X("bit_reverse(a)", reverse(u, n))                                                                                 \
    X("bitfield_insert(a, b, 2, 5)", (a & ~0x7c) | (b & 31) * 4)                                                       \
    X("bitfield_insert(a, b, 0, 8 * sizeof(T))", b)                                                                    \
    X("bitfield_insert(a, b, 8 * sizeof(T), 0)", a)                                                                    \
    X("bitfield_extract_unsigned(a, 3, 4)", u >> 3 & 15)                                                               \
    X("bitfield_extract_signed(a, 3, 4)", (Wide)(u >> 3 & 7) - (u >> 3 & 8))                                           \
    X("bitfield_extract_signed(a, 3, 0)", 0)                                                                           \
    X("bitselect(a, b, c)", (a & ~c) | (b & c))                                                                        \
    X("select(a, b, c)", (e->width > 1 ? c >> (n - 1) & 1 : c) ? b : a)

static void check_functions(const Scalar *type, unsigned width) {
    Evaluation *e = new_evaluation(type, width);
#define ADD(expression, reference) add_expression(e, expression);
    FUNCTIONS(ADD)
    evaluate(e);
    for (unsigned i = 0; i < CASES; i++) {
        Wide a = operand(e, 0, i), b = operand(e, 1, i), c = operand(e, 2, i);
        uint64_t u = e->operands[0][i];
        unsigned n = type->bits, next = 0;
#define CHECK(expression, reference) expect_exact(e, next++, i, type, decode(type, (uint64_t)(reference)));
        FUNCTIONS(CHECK)
    }
}

static void every_type(void **state) {
    (void)state;
    for (unsigned t = CHAR; t <= ULONG; t++) check_functions(&scalars[t], 1);
    check_functions(&scalars[UCHAR], 3);
    check_functions(&scalars[INT], 4);
    check_functions(&scalars[LONG], 2);
}

static int64_t dot_bytes(uint64_t a, const Scalar *a_type, uint64_t b, const Scalar *b_type) {
    int64_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8) sum += decode(a_type, a >> shift) * decode(b_type, b >> shift);
    return sum;
}

static void functions_of_words(void **state) {
    (void)state;
    const Scalar *s = &scalars[CHAR], *u = &scalars[UCHAR], *word = &scalars[INT];
    Evaluation *e = new_evaluation(word, 1);
    add_expression(e, "upsample(a, (uint)b)");
    add_expression(e, "mad24(a >> 20, b >> 20, c >> 1)");
    add_expression(e, "dot(as_uchar4(a), as_uchar4(b))");
    add_expression(e, "dot_4x8packed_su_int(a, b)");
    add_expression(e, "dot_acc_sat(as_char4(a), as_char4(b), c)");
    add_expression(e, "any(as_char4(a)) + 2 * all(as_short2(a))");
    evaluate(e);
    for (unsigned i = 0; i < CASES; i++) {
        int64_t a = operand(e, 0, i), b = operand(e, 1, i), c = operand(e, 2, i);
        expect_exact(e, 0, i, &scalars[LONG], a * 0x1p32L + (uint32_t)b);
        expect_exact(e, 1, i, word, (a >> 20) * (b >> 20) + (c >> 1));
        expect_exact(e, 2, i, word, dot_bytes(a, u, b, u));
        expect_exact(e, 3, i, word, dot_bytes(a, s, b, u));
        expect_exact(e, 4, i, word, saturate(word, dot_bytes(a, s, b, s) + c));
        expect_exact(e, 5, i, word, !!(a & 0x80808080) + 2 * !(~a & 0x80008000));
    }
}

static void check_shuffles(const Scalar *type, unsigned width, const char *mask_type) {
    Evaluation *e = new_evaluation(type, width);
    add_expression(e, "shuffle(a, AS(%s, c))", mask_type);
    add_expression(e, "shuffle2(a, b, AS(%s, c))", mask_type);
    add_expression(e, "shuffle(a.xy, AS(%s, c))", mask_type);
    evaluate(e);
    for (unsigned i = 0; i < CASES; i++) {
        unsigned first = i - i % width, mask = e->operands[2][i];
        expect_exact(e, 0, i, e->type, operand(e, 0, first + mask % width));
        expect_exact(e, 1, i, e->type, operand(e, mask / width % 2, first + mask % width));
        expect_exact(e, 2, i, e->type, operand(e, 0, first + mask % 2));
    }
}

static void shuffles(void **state) {
    (void)state;
    check_shuffles(&scalars[USHORT], 4, "ushort");
    check_shuffles(&scalars[HALF], 8, "ushort");
    check_shuffles(&scalars[CHAR], 16, "uchar");
    check_shuffles(&scalars[DOUBLE], 8, "ulong");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type),
        cmocka_unit_test(functions_of_words),
        cmocka_unit_test(shuffles),
    };
    return RUN_TESTS(tests);
}
