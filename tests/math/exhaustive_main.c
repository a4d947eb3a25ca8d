// Checks the float functions of one argument on all 2^32 inputs. The reference is the double function, computed in
// the same kernel; the accuracy test checks that one against MPFR. Arguments select the calls that start with them.
#include "math/functions.h"
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ITEMS = 1 << 16 };

static char **selection;

// Each work-item takes 2^16 inputs. Neighbours take neighbouring inputs, so they mostly take the same path.
// clang-format off
static const char kernel_source[] = SOURCE(
    float narrow(float x) { typedef float T; T t; int i; return CALL; }
    double wide(double x) { typedef double T; T t; int i; return REFERENCE; }

    float error_of(float x) {
        if (LIMITED && !(x >= LOW && x <= HIGH)) return 0;
        float got = narrow(x);
        double reference = wide(x);
        float rounded = reference;
        bool same = as_uint(got) == as_uint(rounded) || (isnan(got) && isnan(rounded));
        bool prescribed = isnan(reference) || isinf(reference) || (x == 0 && !LIMITED && rounded == reference);
        double ulp = as_double(as_ulong(clamp(fabs(reference), 0x1p-126, 0x1p127)) & 0x7ffUL << 52) * 0x1p-23;
        double error = fabs(clamp((double)got, -0x1p128, 0x1p128) - reference);
        if (BOUND == 0 || prescribed || isnan(got)) return same ? 0 : INFINITY;
        return (isinf(got) && same) || error < ABSOLUTE ? 0 : error / ulp;
    }

    kernel void k(global float2 *worst) {
        float2 found = 0;
        for (uint step = 0; step < 1 << 16; step++) {
            float x = as_float(step << 16 | (uint)get_global_id(0)), error = error_of(x);
            if (error > found.x) found = (float2)(error, x);
        }
        worst[get_global_id(0)] = found;
    });
// clang-format on

static const char *without_prefix(const char *call, const char *prefix) {
    return strncmp(call, prefix, strlen(prefix)) == 0 ? call + strlen(prefix) : call;
}

static cl_kernel build_check(const Function *function) {
    char source[sizeof kernel_source + 512];
    snprintf(source, sizeof source,
             "#define recip(x) (1 / x)\n#define CALL (%s)\n#define REFERENCE (%s)\n#define BOUND %a\n"
             "#define ABSOLUTE %a\n#define LIMITED %d\n#define LOW %a\n#define HIGH %a\n%s",
             function->call, without_prefix(without_prefix(function->call, "half_"), "native_"), function->ulp[FLOAT],
             function->absolute, has_domain(function), function->low, function->high, kernel_source);
    return build_kernel(source, "-w");
}

static bool is_within_bound(const Function *function) {
    static cl_float2 found[ITEMS];
    cl_kernel kernel = build_check(function);
    cl_mem buffer = new_buffer(sizeof found, NULL);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, ITEMS, 0);
    read_buffer(buffer, sizeof found, found);
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clReleaseKernel(kernel));

    cl_float2 worst = found[0];
    for (size_t i = 1; i < ITEMS; i++)
        if (found[i].s[0] > worst.s[0]) worst = found[i];
    bool within = worst.s[0] <= function->ulp[FLOAT];
    print_message("%s: %.2f ulp at %a%s\n", function->call, worst.s[0], worst.s[1], within ? "" : " (too large)");
    return within;
}

static void every_input_is_within_bounds(void **state) {
    (void)state;
    size_t checked = 0, failures = 0;
    for (const Function *function = functions; function < functions + function_count; function++) {
        // The relaxed option would also change the comparison. The native_ forms are the same code.
        if (!function->of_x || function->relaxed || !is_selected(function, selection)) continue;
        checked++;
        failures += !is_within_bound(function);
    }
    assert_true(checked > 0);
    assert_int_equal(failures, 0);
}

int main(int argc, char **argv) {
    (void)argc;
    selection = argv + 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_input_is_within_bounds)};
    return RUN_TESTS(tests);
}
