// Control groups, read from a made-up tree.
#include "os/linux/control_groups.h"
#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const ControlGroups groups = {"membership", "mount"};

static int enter_folder(void **state) {
    *state = mkdtemp(strdup(WEFT_BUILD_DIR "/tests/groups.XXXXXX"));
    return chdir(*state);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    int error = chdir(WEFT_BUILD_DIR) || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return error;
}

static void put(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = strndup(path, slash - path);
        mkdir(folder, 0700);
        free(folder);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void no_groups_mean_no_limits(void **state) {
    (void)state;
    assert_int_equal(os_cpu_limit(groups), UINT64_MAX);
    assert_int_equal(os_memory_limit(groups), UINT64_MAX);
}

static void tightest_ancestor_rules(void **state) {
    (void)state;
    put("membership", "0::/outer/job:1\n");
    put("mount/outer/job:1/cpu.max", "max 100000\n");
    put("mount/outer/cpu.max", "250000 100000\n");
    put("mount/outer/job:1/memory.max", "1000\n");
    put("mount/outer/memory.max", "max\n");
    assert_int_equal(os_cpu_limit(groups), 3);
    assert_int_equal(os_memory_limit(groups), 1000);
}

static void first_version_is_read_in_a_container(void **state) {
    (void)state;
    put("membership", "0::/\n5:cpuset:/other\n4:memory:/hidden\n3:cpuacct,cpu:/job\n");
    put("mount/cpu/job/cpu.cfs_quota_us", "50000\n");
    put("mount/cpu/job/cpu.cfs_period_us", "100000\n");
    put("mount/cpu/cpu.cfs_quota_us", "-1\n");
    put("mount/memory/memory.limit_in_bytes", "4096\n");
    assert_int_equal(os_cpu_limit(groups), 1);
    assert_int_equal(os_memory_limit(groups), 4096);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(no_groups_mean_no_limits, enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(tightest_ancestor_rules, enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(first_version_is_read_in_a_container, enter_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
