// Where LLVM's semantics differ from OpenCL's, every form must give the right value, or one and the same.
#include "support/support.h"

#include <limits.h>
#include <stdlib.h>

enum { ITEMS = 256, GROUP = 16, FILLER = 0x77777777 };

typedef uint32_t Expected(uint32_t item);

// clang-format off
static const char prelude[] = SOURCE(
    typedef struct { short a, b, c, d; } Row;
    typedef struct __attribute__((packed)) { uchar tag; uint value; uchar rest[3]; } Packed;
    constant Row rows[4] __attribute__((aligned(4))) = {{1, 2, 3, 4}, {11, 12, 13, 14}, {21, 22, 23, 24}, {31, 32, 33, 34}};
    constant Packed packed[4] = {{1, 0x01020304}, {2, 0x11121314}, {3, 0x21222324}, {4, 0x31323334}};
    kernel void k(global uint *out, global const uint *in, int a, int b));
// clang-format on

static uint32_t input(uint32_t item) { return item * 2654435761u >> 3; }

// Tier 2 sees `a` and `b` as constants, and tier 1 does not.
static void run_form(const char *body, const char *tier, const char *gang, cl_int a, cl_int b, uint32_t *result) {
    Arena arena = {0};
    uint32_t words[ITEMS];
    setenv("WEFT_TIER", tier, true);
    setenv("WEFT_GANG", gang, true);
    const char *source = arena_printf(&arena, "%s { int i = get_global_id(0); %s }", prelude, body);
    cl_kernel kernel = build_kernel(source, "-w");
    for (uint32_t i = 0; i < ITEMS; i++) words[i] = input(i), result[i] = FILLER;
    cl_mem out = new_buffer(sizeof words, result), in = new_buffer(sizeof words, words);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    SET_ARG(kernel, 2, a);
    SET_ARG(kernel, 3, b);
    launch(kernel, ITEMS, GROUP);
    read_buffer(out, sizeof words, result);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseMemObject(in));
    assert_ok(clReleaseKernel(kernel));
    arena_free(&arena);
}

// Without `expected`, the first form sets the standard.
static void check(const char *body, cl_int a, cl_int b, Expected *expected) {
    static const char *const forms[][2] = {{"1", "1x1"}, {"1", "0"}, {"2", "1x1"}, {"2", "0"}, {"2", "8x4"}};
    uint32_t wanted[ITEMS], got[ITEMS];
    for (uint32_t i = 0; expected && i < ITEMS; i++) wanted[i] = expected(i);
    if (!expected) run_form(body, forms[0][0], forms[0][1], a, b, wanted);
    for (size_t f = !expected; f < COUNT_OF(forms); f++) {
        run_form(body, forms[f][0], forms[f][1], a, b, got);
        for (uint32_t i = 0; i < ITEMS; i++)
            if (got[i] != wanted[i])
                fail_msg("tier %s, gang %s: item %u has %#x, not %#x, after %s", forms[f][0], forms[f][1], i, got[i],
                         wanted[i], body);
    }
}

#define VALUE_TEST(name, a, b, value, ...)                                                                             \
    static uint32_t name##_value(uint32_t i) { return (void)i, (value); }                                              \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        check(#__VA_ARGS__, a, b, name##_value);                                                                       \
    }

// clang-format off
VALUE_TEST(words_that_straddle_the_fields_of_a_table, 0, 0, input(i) % 4 * 20 + 5,
    out[i] = rows[in[i] % 4].b + rows[in[i] % 4].c;)

VALUE_TEST(fields_of_a_packed_table, 0, 0, input(i) % 4 * 0x10101010 + 0x01020304,
    out[i] = packed[in[i] % 4].value;)

VALUE_TEST(a_table_at_an_offset_of_half_an_element, 0, 0, (input(i) % 4 * 10 + 4) << 16 | (input(i) % 4 * 10 + 3),
    out[i] = *(constant uint *)((constant char *)rows + 2 + (in[i] % 4 * 8 | (in[i] >> 31) | 2));)

VALUE_TEST(a_byte_stored_by_one_lane, 0, 0, i % 4 || i >= ITEMS / 4 ? FILLER : (FILLER & ~255u) | (input(4 * i) * 7 >> 8 & 255),
    uint product = in[i] * 7;
    if (product == 1) out[255] = product;
    if (get_local_id(0) == 0) ((global uchar *)out)[i] = product >> 8;)

VALUE_TEST(work_goes_on_after_a_quotient_overflows, INT_MIN, -1, 1,
    if (a / b <= i || a % b > i) out[i] = 5;
    out[i] = 1;)

VALUE_TEST(work_goes_on_after_a_literal_quotient_overflows, 0, 0, 1,
    if ((-2147483647 - 1) / -1 <= i || 1 / 0 > i || (int)1e30f == i) out[i] = 5;
    out[i] = 1;)

VALUE_TEST(a_divisor_of_minus_one_negates, 0, -1, 0 - input(i),
    out[i] = (int)in[i] / b + (int)in[i] % b;)

VALUE_TEST(a_generator_s_product_wraps, 0, 0, (int32_t)(i * 15484817) % 6571759,
    out[i] = (long)(i * 15484817) % 6571759;)

VALUE_TEST(a_product_by_an_argument_wraps, 1103515245, 0, (int32_t)(i * 1103515245) < 0,
    out[i] = i * a < 0;)

VALUE_TEST(idle_lanes_shift_too_far, 0, 0, i % GROUP < 4 ? input(i) >> i % GROUP * 8 & 1 : 2,
    uint l = get_local_id(0), bit = 2;
    if (l < 4) { if (in[i] >> l * 8 & 1) out[i] = 1; else out[i] = 0; return; }
    out[i] = bit;)

VALUE_TEST(conversions_in_range, 1 << 30, 3, 3 * (UINT32_C(1) << 30) + 3 * i - (1u << 30) + 3,
    out[i] = (uint)((float)a * b) + (uchar)(float)b * i + (int)(-1.0 * a) + (uint)((ulong)(b * 0x1p62f) >> 62);)

VALUE_TEST(arithmetic_gives_one_nan, 0, -4, 0x7fc00000,
    float nan = as_float(in[i] | 0xff800001), zero = a;
    float results[] = {zero / zero, sqrt((float)b), log((float)b), 1 - nan, nan * (a + 1), -nan + nan, exp(nan), (float)(double)(nan + 0.0)};
    out[i] = as_uint(results[i % 8]);)

VALUE_TEST(moves_keep_the_bits_of_a_nan, 0, 3, i % 2 ? 0x7fc00000 : input(i) | 0xff800001,
    float4 v = (float4)(1, 2, 3, as_float(in[i] | 0xff800001));
    for (int n = 0; n < b; n++) { v.xyz *= v.w; if (i % 2) v.w += 1; }
    out[i] = as_uint(select(v.x, v.w, b));)
// clang-format on

static void conversions_out_of_range_agree(void **state) {
    (void)state;
    static const char *const types[] = {"char", "ushort", "int", "uint", "long", "ulong"};
    Arena arena = {0};
    for (size_t t = 0; t < COUNT_OF(types); t++)
        check(arena_printf(&arena,
                           "typedef %s T; T r[] = {a * -1.5f, a * 1e30f, a * -1e30, (float)b / b, a * 0x1p24f, "
                           "(a + i %% 16) * -2.5f, in[i] * 70.0, as_float(in[i] * 9)}; "
                           "out[i] = r[i / 32] ^ (long)r[i / 32] >> 32;",
                           types[t]),
              200, 0, NULL);
    arena_free(&arena);
}

static void extrema_of_zeros_agree(void **state) {
    (void)state;
    check(SOURCE(float p = a, n = -p, own = in[i] & 8 ? p : n;
                 float r[] = {fmin(p, n), fmin(n, p), fmax(p, n), fmax(n, p), clamp(n, p, 1.0f), clamp(own, n, p),
                              fmax(own, 0), maxmag(n, own)};
                 out[i] = as_uint(r[i % 8]);),
          0, 0, NULL);
}

static void an_argument_may_point_into_an_allocation(void **state) {
    (void)state;
    const size_t count = 80 << 20;
    cl_uint *block = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, (count + 1) * sizeof *block, 0);
    assert_non_null(block);
    block[0] = 9;
    setenv("WEFT_TIER", "2", true);
    unsetenv("WEFT_GANG");
    cl_kernel kernel = build_kernel("kernel void k(global uint *out) { out[get_global_id(0)] = 1; }", "");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, block + 1));
    launch(kernel, count, 0);
    assert_ok(clFinish(cl.queue));
    assert_true(block[0] == 9 && block[1] == 1 && block[count] == 1);
    assert_ok(clReleaseKernel(kernel));
    clSVMFree(cl.context, block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_that_straddle_the_fields_of_a_table),
        cmocka_unit_test(fields_of_a_packed_table),
        cmocka_unit_test(a_table_at_an_offset_of_half_an_element),
        cmocka_unit_test(a_byte_stored_by_one_lane),
        cmocka_unit_test(work_goes_on_after_a_quotient_overflows),
        cmocka_unit_test(work_goes_on_after_a_literal_quotient_overflows),
        cmocka_unit_test(a_divisor_of_minus_one_negates),
        cmocka_unit_test(a_generator_s_product_wraps),
        cmocka_unit_test(a_product_by_an_argument_wraps),
        cmocka_unit_test(idle_lanes_shift_too_far),
        cmocka_unit_test(conversions_in_range),
        cmocka_unit_test(conversions_out_of_range_agree),
        cmocka_unit_test(extrema_of_zeros_agree),
        cmocka_unit_test(arithmetic_gives_one_nan),
        cmocka_unit_test(moves_keep_the_bits_of_a_nan),
        cmocka_unit_test(an_argument_may_point_into_an_allocation),
    };
    return RUN_TESTS(tests);
}
