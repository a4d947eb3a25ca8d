// Functions that stay functions must give what they give when inlined.
#include "support/support.h"
#include "util/bytes.h"

#include <stdlib.h>

enum { ITEMS = 150, WORDS = 4096 };

static const char prelude[] = SOURCE(
    typedef struct {
        float3 at;
        char tag;
        double weight;
        uint list[5];
    } Thing;
    constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6}; KEEP uint own_id(void) {
        return get_global_id(0) * 3 + get_local_id(0) + get_group_id(0);
    } KEEP bool is_odd(uint x) { return x & 1; } KEEP float4 turn(float4 v, char3 by) {
        return v.x > 9 ? v.wzyx : v * by.z + by.x;
    } KEEP Thing grow(Thing t, uint x) {
        t.list[x % 5] += x;
        t.at.y += t.tag++;
        t.weight *= 2;
        return t;
    } KEEP void fill(uint *p, uint count, uint x) {
        for (uint j = 0; j < count; j++) p[j] = x * j + own_id();
    } KEEP void fill_both(uint *p, uint *q, uint x) {
        fill(p, x % 7, x);
        if (q && p != q) fill(q + 1, 3, *p);
    } KEEP void hand_on(uint *p, uint *q) { fill_both(p, q, 2); } KEEP uint bytes_of(uchar *p, uint at) {
        p[at % 16] ^= 0x55;
        return p[(at + 5) % 16];
    } KEEP uint *later(uint *p, uint by) { return p + by % 4; } KEEP uint look(constant uint *p, uint at) {
        return p[at % 8];
    } KEEP uint walk(global const uint *in, uint at) {
        uint sum = 0;
        while (in[at % 999] % 4) sum += in[at++ % 999];
        return sum;
    } KEEP uint layer(global const uint *in, uint x) {
        uint own[4] = {x, 1, 2, 3};
        fill(own + 1, x % 3, x);
        return x % 3 ? walk(in, x) + own[x % 4] : walk(in, x / 2) - own[1];
    } KEEP void count(volatile global uint *p, uint x) {
        if (x % 3) atomic_add(p, x);
    } KEEP void share(local uint *p, uint x) { p[get_local_id(0)] = x; } KEEP uint space_of(void *p) {
        return (to_private(p) != 0) + 2 * (to_global(p) != 0);
    } kernel void k(global uint *out, global const uint *in, int n));

static const char *const bodies[] = {
    "out[i] = is_odd(x) ? own_id() : is_odd(n) + 7;",
    "vstore4(as_uint4(turn(turn((float4)(x % 20, i, n, 1), (char3)(x, 2, n)), (char3)1)), i, out);",
    "Thing t = {(float3)i, x, n, {1, 2}}; if (x & 2) t = grow(t, x); t = grow(grow(t, n), i); out[i] = t.list[i % 5] + "
    "t.at.y + t.weight + t.tag;",
    "uint a[9] = {1}, b[5] = {2}; fill_both(a, b, x); if (i & 1) fill_both(a + 2, 0, n); fill_both(a, a, i); "
    "hand_on(b, 0); hand_on(a, b + 1); out[i] = "
    "a[x % 9] + b[i % 5];",
    "uint a[9] = {1}; fill(x & 4 ? (uint *)a : (uint *)out + 8 * i, 5, x); fill(a + x % 3, 2, n); out[8 * i + 7] = a[i "
    "% 9];",
    "uint a[4] = {x, i, n, ~x}; fill(a, x % 2, 3); out[i] = bytes_of((uchar *)a, x) + a[i % 4];",
    "uint a[8] = {x, i, n}; *later(a, x) += 9; fill(a + 4, 2, n); out[i] = a[i % 8]; *later(out + 400 + 4 * i, x) = 1;",
    "out[i] = look(table, x) + look(table + 0, n);",
    "uint sum = 0; for (uint j = 0; j < x % 4; j++) sum += layer(in, x + j); out[i] = sum + layer(in, n);",
    "count(out + 1, x); count(out + 2 + x % 5, n);",
    "local uint t[64]; share(t, x); barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[0] + layer(in, x); "
    "barrier(CLK_LOCAL_MEM_FENCE); share(t, n);",
    "uint own = x; out[i] = space_of(&own) + 4 * space_of(out);",
};

static void run(const char *body, const char *options, const char *tier, const char *gang, uint32_t *result) {
    static uint32_t input[WORDS];
    Arena arena = {0};
    for (uint32_t i = 0; i < WORDS; i++) input[i] = i * 2654435761u >> 7;
    setenv("WEFT_TIER", tier, true);
    setenv("WEFT_GANG", gang, true);
    const char *source = arena_printf(&arena, "%s{ uint i = get_global_id(0), x = in[i]; %s }", prelude, body);
    cl_kernel kernel = build_kernel(source, arena_printf(&arena, "-cl-std=CL3.0 %s", options));
    cl_mem out = new_buffer(sizeof input, NULL), in = new_buffer(sizeof input, input);
    cl_int n = 5;
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    SET_ARG(kernel, 2, n);
    assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){ITEMS / 3}, 0, NULL, NULL));
    read_buffer(out, sizeof input, result);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseMemObject(in));
    assert_ok(clReleaseKernel(kernel));
    arena_free(&arena);
}

static void compare_forms(const char *body, const char *plain, const char *kept) {
    static const char *const forms[][2] = {{"1", "1x1"}, {"1", "0"}, {"2", "4x4"}, {"2", "0"}};
    static const uint32_t zeros[WORDS];
    static uint32_t wanted[WORDS], got[WORDS];
    run(body, plain, "1", "1x1", wanted);
    assert_memory_not_equal(wanted, zeros, sizeof wanted);
    for (size_t f = 0; f < COUNT_OF(forms); f++) {
        run(body, kept, forms[f][0], forms[f][1], got);
        assert_memory_equal(got, wanted, sizeof wanted);
    }
}

static void subroutines_match_inlined_code(void **state) {
    (void)state;
    for (size_t b = 0; b < COUNT_OF(bodies); b++)
        compare_forms(bodies[b], "-DKEEP=", "-DKEEP=__attribute__((noinline))");
}

// A function with line tables is not cut.
static void stretches_match_the_whole_function(void **state) {
    (void)state;
    Bytes body = {0};
    bytes_printf(&body, "uint a[4] = {1}, y = n; bool b = x & 1; float2 v = i; global uint *own = out + i; for (int t "
                        "= 0; t < 2 + i %% 2; t++) {");
    for (unsigned j = 0; j < 130; j++) {
        bytes_printf(&body,
                     "if (b) y += a[x %% 4] ^ %u; else a[y %% 4] += x; b = (y ^ x) & 4; v = v.yx * 0.5f + y %% 9;", j);
        bytes_printf(&body, j % 50 == 49 ? "if (x %% 31 == 0) break;" : "x = x * 5 + y;");
        if (j % 60 == 20) bytes_printf(&body, "own += 200; *own = y;");
    }
    bytes_printf(&body, "} *own = x + b + v.x;");
    compare_forms(body.data, "-DKEEP= -gline-tables-only", "-DKEEP=");
    bytes_free(&body);
}

static void skippable_barriers_keep_their_order(void **state) {
    (void)state;
    static uint32_t wanted[WORDS], got[WORDS];
    Bytes bodies[2] = {{0}};
    for (unsigned skips = 0; skips < 2; skips++) {
        bytes_printf(&bodies[skips], "local uint t[2][50]; uint l = get_local_id(0), side = 0;");
        for (unsigned j = 0; j < 14; j++)
            if (skips || j % 3)
                bytes_printf(&bodies[skips],
                             "if (%s + %u) { t[side][l] = x; barrier(1); x += t[side][(l + %u) %% 50]; side ^= 1; }",
                             skips ? "n - 5" : "0", j % 3, j);
        bytes_printf(&bodies[skips], "out[i] = x;");
        run(bodies[skips].data, "-DKEEP=", "1", "0", skips ? got : wanted);
        bytes_free(&bodies[skips]);
    }
    assert_memory_equal(got, wanted, sizeof wanted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subroutines_match_inlined_code),
        cmocka_unit_test(stretches_match_the_whole_function),
        cmocka_unit_test(skippable_barriers_keep_their_order),
    };
    return RUN_TESTS(tests);
}
