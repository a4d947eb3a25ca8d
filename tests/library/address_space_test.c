// `to_global`, `to_local`, `to_private` and `get_fence`, in each form that a kernel can take.
#include "support/support.h"

#include <stdlib.h>

enum { ITEMS = 1 << 14, GROUP = 64 };

static const char prelude[] = SOURCE(
    bool is_global(int *p) {
        return to_global(p) == p && !to_local(p) && !to_private(p) && get_fence(p) == CLK_GLOBAL_MEM_FENCE;
    } bool is_local(int *p) {
        return !to_global(p) && to_local(p) == p && !to_private(p) && get_fence(p) == CLK_LOCAL_MEM_FENCE;
    } bool is_private(int *p) { return !to_global(p) && !to_local(p) && to_private(p) == p; } typedef struct {
        int values[4];
    } Record;
    typedef struct {
        global int *g;
        local int *l;
        private int *p;
    } Pointers;
    kernel void k(global int *right, local int *given, Record record));

// The body sets `right[id]`.
static void assert_right(const char *body, const char *options) {
    static int right[ITEMS];
    Arena arena = {0};
    cl_kernel kernel =
        build_kernel(arena_printf(&arena, "global int variable; %s { int id = get_global_id(0); %s }", prelude, body),
                     arena_printf(&arena, "-cl-std=CL2.0 %s", options));
    cl_mem out = new_buffer(sizeof right, NULL);
    cl_int record[4] = {0};
    SET_ARG(kernel, 0, out);
    assert_ok(clSetKernelArg(kernel, 1, 32 * sizeof(cl_int), NULL));
    SET_ARG(kernel, 2, record);
    launch(kernel, ITEMS, GROUP);
    read_buffer(out, sizeof right, right);
    for (int i = 0; i < ITEMS; i++)
        if (right[i] != 1)
            fail_msg("work-item %d has %d, in tier %s and gang %s", i, right[i], getenv("WEFT_TIER"),
                     getenv("WEFT_GANG"));
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
    arena_free(&arena);
}

static void assert_right_in_every_form(const char *body) {
    static const char *const gangs[] = {"0", "1x1", "4x2", "8x4"};
    for (size_t i = 0; i < 2 * COUNT_OF(gangs); i++) {
        setenv("WEFT_TIER", i % 2 ? "2" : "1", true);
        setenv("WEFT_GANG", gangs[i / 2], true);
        assert_right(body, "");
    }
    unsetenv("WEFT_GANG");
    assert_right(body, "-g -cl-opt-disable");
    setenv("WEFT_CHECK", "1", true);
    assert_right(body, "");
    unsetenv("WEFT_CHECK");
}

// clang-format off
static void addresses_settle_what_the_type_does_not(void **state) {
    (void)state;
    const char *test = SOURCE(
        int *volatile p = choices[id % 12];
        right[id] = id % 12 < 3 ? is_global(p) : id % 12 < 7 ? is_local(p) : is_private(p););
    const char *choices = SOURCE(
        local int tile[32];
        int own[16], one;
        int *choices[12] = {right, right + get_global_size(0), &variable, given, given + 32, tile, tile + 32,
                            own, own + 16, &one, record.values, record.values + 4};);
    Arena arena = {0};
    assert_right_in_every_form(arena_printf(&arena, "%s %s", choices, test));
    assert_right_in_every_form(arena_printf(&arena, "%s barrier(CLK_LOCAL_MEM_FENCE); %s", choices, test));
    arena_free(&arena);
}

static void the_type_settles_a_pointer_of_another_work_item(void **state) {
    (void)state;
    assert_right_in_every_form(SOURCE(
        local Pointers first;
        int own = id;
        if (!get_local_id(0)) first = (Pointers){right, given, &own};
        barrier(CLK_LOCAL_MEM_FENCE);
        right[id] = to_private(first.p) && !to_global(first.p) && to_local(first.l) && to_global(first.g);));
}

// The offset stands for the distance to another thread's memory, which a race between groups may bring.
static void the_type_settles_a_pointer_of_another_thread(void **state) {
    (void)state;
    assert_right_in_every_form(SOURCE(
        int own = id;
        volatile Pointers far = {right, (local int *)((ulong)given + (1 << 30)), (private int *)((ulong)&own + (1 << 30))};
        right[id] = to_local(far.l) && !to_global(far.l) && get_fence(far.l) == CLK_LOCAL_MEM_FENCE &&
                    to_private(far.p) && !to_global(far.p);));
}
// clang-format on

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_settle_what_the_type_does_not),
        cmocka_unit_test(the_type_settles_a_pointer_of_another_work_item),
        cmocka_unit_test(the_type_settles_a_pointer_of_another_thread),
    };
    setenv("WEFT_THREADS", "16", true);
    return RUN_TESTS(tests);
}
