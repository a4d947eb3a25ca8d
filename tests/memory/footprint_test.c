// What buffers cost the process. Each size has a fresh process, with nothing in the reserve.
#include "memory/fixtures.h"

#include "support/steps.h"

#include <stdio.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, TOTAL_BYTES = 128 * MIB };

static size_t buffer_bytes;

static size_t resident_bytes(const char *field) {
    char line[128];
    size_t bytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, field, strlen(field))) bytes = strtoul(line + strlen(field), NULL, 10) * KIB;
    fclose(file);
    return bytes;
}

static char *new_filled_memory(size_t size) {
    char *bytes = clSVMAlloc(cl.context, 0, size, 0);
    assert_non_null(bytes);
    return memset(bytes, 1, size);
}

static void fill_memory(void) {
    size_t count = TOTAL_BYTES / buffer_bytes;
    open_host(NULL);
    size_t before = resident_bytes("Rss:");
    for (size_t i = 0; i < count; i++) new_filled_memory(buffer_bytes);
    assert_in_range(resident_bytes("Rss:") - before, count * buffer_bytes - MIB, count * buffer_bytes * 11 / 10);
}

TEST(buffers_cost_about_their_size) {
    static const size_t sizes[] = {8 * KIB, 64 * KIB, 950 * KIB, MIB,     MIB + MIB / 4,
                                   2 * MIB, 3 * MIB,  5 * MIB,   33 * MIB};
    if (IS_SANITIZED) skip();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        buffer_bytes = sizes[i];
        assert_child_succeeds(fill_memory);
    }
}

// Whether the system gives huge pages depends on its load. Whether it may does not.
static bool may_be_huge(const char *address) {
    char line[512], *rest;
    bool inside = false, advised = false;
    FILE *file = fopen("/proc/self/smaps", "r");
    uintptr_t page = (uintptr_t)address & -(uintptr_t)(2 * MIB);
    while (fgets(line, sizeof line, file)) {
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-') inside = start <= page && page + 2 * MIB <= strtoul(rest + 1, NULL, 16);
        if (inside && !strncmp(line, "VmFlags:", 8)) advised = strstr(line, " hg");
    }
    fclose(file);
    return advised;
}

static void check_huge_pages(void) {
    open_host(NULL);
    for (int i = 0; i < 8; i++) assert_true(may_be_huge(new_filled_memory(MIB) + MIB / 2));
    char *large = new_filled_memory(40 * MIB);
    assert_true(may_be_huge(large) && may_be_huge(large + 38 * MIB));
}

TEST(buffers_of_a_mebibyte_or_more_lie_on_huge_pages) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK)) skip();
    assert_child_succeeds(check_huge_pages);
}

static void reach_the_limit_with_small_buffers(void) {
    enum { SMALL_BYTES = 16 * KIB, ROOM = 32 * MIB };
    open_host(NULL);
    size_t large = (INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_GLOBAL_MEM_SIZE) - ROOM) / 4, count = 0;
    for (int i = 0; i < 4; i++) assert_non_null(clSVMAlloc(cl.context, 0, large, 0));
    while (count < ROOM / SMALL_BYTES && clSVMAlloc(cl.context, 0, SMALL_BYTES, 0)) count++;
    assert_in_range(count, ROOM / SMALL_BYTES * 9 / 10, ROOM / SMALL_BYTES - 1);
}

TEST(all_that_buffers_take_counts_against_the_device_s_memory) {
    assert_child_succeeds(reach_the_limit_with_small_buffers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_cost_about_their_size),
        cmocka_unit_test(buffers_of_a_mebibyte_or_more_lie_on_huge_pages),
        cmocka_unit_test(all_that_buffers_take_counts_against_the_device_s_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
