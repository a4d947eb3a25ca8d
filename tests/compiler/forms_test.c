// Vector code must give what the one-lane form gives, on sizes that leave gangs partly empty.
#include "support/support.h"

#include <stdlib.h>

enum { WORDS = 8192, SMALL_WORDS = 2047 };

typedef struct {
    size_t global[3], local[3];
} Range;

static const Range ranges[] = {
    {{1, 1, 1}, {1, 1, 1}},     {{14, 1, 1}, {7, 1, 1}},  {{120, 1, 1}, {60, 1, 1}},
    {{510, 1, 1}, {255, 1, 1}}, {{16, 24, 1}, {8, 8, 1}}, {{6, 10, 4}, {3, 5, 2}},
};

static const char prelude[] = SOURCE(
    uint id(void) { return get_global_linear_id(); } uint lid(void) { return get_local_linear_id(); } uint size(void) {
        return get_local_size(0) * get_local_size(1) * get_local_size(2);
    } kernel void k(global uint *out, global const uint *in, int n));

static cl_kernel build_form(const char *body, const char *tier, const char *gang) {
    Arena arena = {0};
    setenv("WEFT_TIER", tier, true);
    setenv("WEFT_GANG", gang, true);
    cl_kernel kernel = build_kernel(arena_printf(&arena, "%s{%s}", prelude, body), "-cl-std=CL3.0");
    arena_free(&arena);
    return kernel;
}

static void run(cl_kernel kernel, const Range *range, size_t bytes, uint32_t *result) {
    static uint32_t input[WORDS];
    for (uint32_t i = 0; i < WORDS; i++) input[i] = i * 2654435761u >> 7;
    cl_mem out = new_buffer(bytes, NULL), in = new_buffer(sizeof input, input);
    cl_int n = 5;
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    SET_ARG(kernel, 2, n);
    assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, 3, NULL, range->global, range->local, 0, NULL, NULL));
    read_buffer(out, bytes, result);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseMemObject(in));
}

static void compare_forms(const char *body, size_t words) {
    static const uint32_t zeros[WORDS];
    static uint32_t wanted[WORDS], got[WORDS];
    size_t bytes = words * sizeof *got;
    cl_kernel forms[] = {build_form(body, "1", "1x1"), build_form(body, "1", "0"), build_form(body, "1", "8x4"),
                         build_form(body, "2", "0")};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        run(forms[0], &ranges[r], bytes, wanted);
        assert_memory_not_equal(wanted, zeros, bytes);
        for (size_t f = 1; f < COUNT_OF(forms); f++) {
            run(forms[f], &ranges[r], bytes, got);
            assert_memory_equal(got, wanted, bytes);
        }
    }
    for (size_t f = 0; f < COUNT_OF(forms); f++) assert_ok(clReleaseKernel(forms[f]));
}

#define FORM_TEST(name, ...) SIZED_TEST(name, WORDS, __VA_ARGS__)
#define SIZED_TEST(name, words, ...)                                                                                   \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        compare_forms(#__VA_ARGS__, words);                                                                            \
    }

// clang-format off
FORM_TEST(divergent_loops_and_returns,
    uint x = in[id()] % 1000 + 2, steps = 1;
    for (; x != 1; steps++) {
        if (steps > 40 + id() % 7) { out[id()] = x; return; }
        x = x % 2 ? 3 * x + 1 : x / 2;
    }
    out[id()] = steps;)

FORM_TEST(barriers_in_loops_and_conditions,
    local uint ring[256];
    uint value = in[id()];
    for (int round = 0; round < n; round++)
        if (round != 2) {
            ring[lid()] = value + round;
            barrier(CLK_LOCAL_MEM_FENCE);
            value = 3 * value + ring[(lid() + 1) % size()];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[id()] = value;)

FORM_TEST(work_items_that_return_before_a_barrier,
    local uint seen[256];
    if (lid() % 3 == 1) return;
    seen[lid()] = in[id()] + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id()] = seen[lid() / 3 * 3];)

FORM_TEST(private_arrays_and_structs,
    struct { uchar tag; uint list[6]; ulong wide; } s = {1, {0}, 2};
    for (int i = 0; i < n; i++) s.list[in[id() + i] % 6] += s.tag++ + (uint)(s.wide *= 7);
    out[id()] = s.list[id() % 6] + s.list[0] + 1;)

FORM_TEST(vector_types,
    uint3 v = vload3(id(), in);
    uchar4 bytes = as_uchar4(v.y).wzyx + (uchar)n;
    vstore4((uint4)(v.zx, as_uint(bytes), 1), id(), out);)

FORM_TEST(atomics,
    local uint counts[4];
    if (lid() == 0) counts[0] = counts[1] = counts[2] = counts[3] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[in[id()] % 4], id());
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&out[1], counts[2]);
    if (in[id()] % 3 != 1) out[2 + atomic_inc(&out[0])] = 1;)

SIZED_TEST(counts_into_a_small_buffer, SMALL_WORDS,
    for (int i = 0; i < n; i++)
        if (in[id() + i] % 3 || !id()) atomic_add(&out[in[id() + i] % 2047], id() + 1), atomic_dec(&out[2046]);)

SIZED_TEST(minima_in_a_small_buffer, SMALL_WORDS,
    atomic_min((global int *)out + in[id()] % 50, -1 - (int)in[id() + 1]);)

SIZED_TEST(counts_that_are_read_back, SMALL_WORDS,
    atomic_add(&out[id()], 3);
    out[1024 + id()] = out[id()];)

FORM_TEST(records_under_a_mask,
    uint at = in[id()] % 8189;
    if (id() == 0 || at % 16 == 3) out[id()] = in[at] + 2 * in[at + 1] + 3 * in[at + 3] + 1;)

FORM_TEST(locks_and_exchange_loops,
    while (atomic_cmpxchg(&out[0], 0, 1)) {}
    atomic_add(&out[1], id() + 1);
    atomic_xchg(&out[0], 0);)

FORM_TEST(sums_by_exchange,
    uint old;
    do old = atomic_add(&out[id() % 2], 0);
    while (atomic_cmpxchg(&out[id() % 2], old, old + in[id()] + 1) != old);)

FORM_TEST(exchanges_in_local_memory,
    local uint sums[3];
    if (lid() == 0) sums[0] = sums[1] = sums[2] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *sum = &sums[in[id()] % 3];
    for (uint old = *sum, seen; (seen = atomic_cmpxchg(sum, old, old + id())) != old;) old = seen;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id()] = *sum;)

FORM_TEST(float_sums_by_exchange,
    volatile global uint *one = out, *own = out + 100 + id(), *some = out + 1 + in[id()] % 5;
    float term = in[id()] % 64 + 1;
    uint old = *one, seen, before;
    if (id() % 3 != 1) do seen = old, old = atomic_cmpxchg(one, seen, as_uint(as_float(seen) + term)); while (old != seen);
    do old = *some; while (atomic_cmpxchg(some, old, as_uint(as_float(old) - term)) != old);
    *own = as_uint(term);
    do before = *own, old = as_uint(in[n] % 8 + as_float(before)); while (atomic_cmpxchg(own, before, old) != before);
    out[1000 + id()] = (as_float(before) == term) + (as_float(old) == term + in[n] % 8) + 2 * (*own == old);)

FORM_TEST(clamped_and_wrapped_indices,
    int i = id();
    out[i] = 1 + in[clamp(i - n, 0, 100)] + in[(i + 3) % 37] + in[i / n] + in[abs(i - 50)] + (i - 9) / n + (i - 9) % 4;)

FORM_TEST(reflected_indices,
    int i = id() - n;
    out[id()] = 1 + in[min((int)abs(i), 600 - i)] + in[i >= 200 ? 999 - i : i + n] + in[max(i, 40 - i)];)

FORM_TEST(shared_addresses_under_a_mask,
    if (in[id()] % 2 && id() || in[id() / 4] % 5 == 4) return;
    out[id()] = in[id() / 8] % 7 + 1;)

FORM_TEST(loads_between_grouped_stores,
    ((global uchar4 *)out)[id() * 8 + 6] = as_uchar4(in[id()]).yzwx + (uchar)1;
    out[id() * 8 + 7] ^= 5;
    out[id() * 8 + 6] += 3;)

FORM_TEST(windows_and_columns_of_bytes,
    global const uchar *bytes = (global const uchar *)in;
    uint sum = 1, x = get_global_id(0), y = get_global_id(1);
    if (id() && in[id()] % 3 == 0) return;
    for (int j = 0; j < 25; j++) sum = sum * 3 + bytes[(y + j / 5) * 21 + x + j % 5];
    out[id()] = sum + bytes[x * 61 + y];)

FORM_TEST(work_goes_on_after_undefined_values,
    if (in[id()] / (n - 5) > 3) out[2048 + id()] = 0;
    if ((int)(1.0f / (n - 5)) > 3) out[4096 + id()] = 0;
    out[id()] = 1;)

FORM_TEST(idle_lanes_divide_by_what_was_loaded,
    out[id()] = 1 + (~0ul - id()) / (in[600 - id()] | 1ul);)

FORM_TEST(constants_cross_barriers,
    uint sum = 0;
    for (uint i = 0; i < 1; i++) { barrier(CLK_LOCAL_MEM_FENCE); sum += in[id()] + (i >> 1); barrier(CLK_LOCAL_MEM_FENCE); }
    out[id()] = sum + 1;)

FORM_TEST(masked_loads_stay_above_stores,
    uint old = 7;
    if (in[id()] % 3) { old = out[id()]; out[id()] = 5; }
    out[4096 + id()] = old;)

FORM_TEST(row_walks,
    uint sum = 1;
    for (int j = 0; j < 7 * n; j++) sum = sum * 3 + in[id() % 200 * 40 + j];
    out[id()] = sum;)

FORM_TEST(math_gives_the_same_bits,
    float x = in[id()] % 4096 / 64.0f + 0.1f;
    out[id()] = as_uint(sin(x) * exp(-x / n) + rsqrt(x) * x + log(x));)
// clang-format on

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergent_loops_and_returns),
        cmocka_unit_test(barriers_in_loops_and_conditions),
        cmocka_unit_test(work_items_that_return_before_a_barrier),
        cmocka_unit_test(private_arrays_and_structs),
        cmocka_unit_test(vector_types),
        cmocka_unit_test(atomics),
        cmocka_unit_test(counts_into_a_small_buffer),
        cmocka_unit_test(minima_in_a_small_buffer),
        cmocka_unit_test(counts_that_are_read_back),
        cmocka_unit_test(records_under_a_mask),
        cmocka_unit_test(locks_and_exchange_loops),
        cmocka_unit_test(sums_by_exchange),
        cmocka_unit_test(exchanges_in_local_memory),
        cmocka_unit_test(float_sums_by_exchange),
        cmocka_unit_test(clamped_and_wrapped_indices),
        cmocka_unit_test(reflected_indices),
        cmocka_unit_test(shared_addresses_under_a_mask),
        cmocka_unit_test(loads_between_grouped_stores),
        cmocka_unit_test(windows_and_columns_of_bytes),
        cmocka_unit_test(work_goes_on_after_undefined_values),
        cmocka_unit_test(idle_lanes_divide_by_what_was_loaded),
        cmocka_unit_test(constants_cross_barriers),
        cmocka_unit_test(masked_loads_stay_above_stores),
        cmocka_unit_test(row_walks),
        cmocka_unit_test(math_gives_the_same_bits),
    };
    return RUN_TESTS(tests);
}
