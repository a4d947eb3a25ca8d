#include "runtime_code/scenario.h"

#include "abi/cache_files.h"
#include "os/file.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void) { assert_working(1); }

static bool starts_compiler(void (*body)(void)) { return strstr(log_of_child(body), "started a compiler"); }

static Cache located(void) {
    Cache cache;
    assert_true(cache_locate(&cache));
    return cache;
}

static FolderUsage usage(void) {
    Cache cache = located();
    return cache_trim(&cache, UINT64_MAX);
}

static void for_each_entry(void (*change)(const char *path)) {
    glob_t found;
    assert_int_equal(glob("weft/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) change(found.gl_pathv[i]);
    globfree(&found);
}

static void assert_private(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

static void a_warm_cache_needs_no_compiler(void) {
    umask(0);
    assert_true(starts_compiler(work));
    assert_int_equal(usage().entries, 2);
    assert_private("weft");
    for_each_entry(assert_private);
    assert_int_equal(chdir("weft"), 0);
    assert_false(starts_compiler(work));
}

static void cut_short(const char *path) { assert_int_equal(truncate(path, 100), 0); }
static void empty(const char *path) { assert_int_equal(truncate(path, 0), 0); }
static void let_others_write(const char *path) { assert_int_equal(chmod(path, 0666), 0); }
static void make_pipe(const char *path) { assert_true(!unlink(path) && !mkfifo(path, 0600)); }

static void change_a_byte(const char *path) {
    int file = open(path, O_WRONLY);
    assert_int_equal(pwrite(file, "\xa5\x5a", 2, 200), 2);
    close(file);
}

static void put_another_in_its_place(const char *path) {
    static char previous[64];
    if (*previous) assert_int_equal(renameat2(AT_FDCWD, previous, AT_FDCWD, path, RENAME_EXCHANGE), 0);
    snprintf(previous, sizeof previous, "%s", path);
}

static void doubtful_entries_are_replaced(void) {
    void (*const changes[])(const char *) = {cut_short,        empty,     change_a_byte,
                                             let_others_write, make_pipe, put_another_in_its_place};
    assert_true(starts_compiler(work));
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        for_each_entry(changes[i]);
        assert_null(strstr(log_of_child(work), "loaded"));
        assert_false(starts_compiler(work));
    }
}

static void work_otherwise(void) { assert_working(2); }

static void a_folder_that_others_could_write_starts_afresh(void) {
    assert_true(starts_compiler(work));
    assert_int_equal(chmod("weft", 02770), 0);
    assert_null(strstr(log_of_child(work_otherwise), "could not be stored"));
    assert_private("weft");
    assert_int_equal(usage().entries, 2);
    assert_false(starts_compiler(work_otherwise));
    assert_int_equal(chmod("weft", 02770), 0);
    assert_true(starts_compiler(work_otherwise));
}

enum { USER = 60001, OTHER_USER, THIRD_USER, VOLUME_GROUP };

// Whether an entry can be stored and read back by a user in the volume's group.
static bool keeps_entries(uid_t user) {
    Bytes found = {0};
    assert_true(!setgroups(1, &(gid_t){VOLUME_GROUP}) && !setegid(user) && !seteuid(user));
    Cache cache = located();
    CacheKey key = cache_key(&user, sizeof user);
    bool kept = cache_write(&cache, key, "text", 4) && cache_read(&cache, key, &found) && found.size == 4;
    bytes_free(&found);
    assert_true(!seteuid(0) && !setegid(0));
    return kept;
}

static void assert_owner(const char *path, uid_t owner) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_uid, owner);
    assert_private(path);
}

// The volume is as Kubernetes makes one for an fsGroup.
static void share_a_volume(void) {
    setenv("XDG_CACHE_HOME", "/proc/self/cwd", 1); // the users may be unable to enter the folders above
    assert_true(!chown(".", 0, VOLUME_GROUP) && !chmod(".", 02775));
    assert_true(keeps_entries(USER) && keeps_entries(OTHER_USER));
    assert_owner("weft", USER);
    assert_owner("weft-60002", OTHER_USER);

    assert_true(!mkdir("papers", S_IRWXU) && !chown("papers", THIRD_USER, THIRD_USER));
    assert_true(!symlink("papers", "weft-60003") && !lchown("weft-60003", USER, USER));
    assert_false(keeps_entries(THIRD_USER));
    assert_int_equal(rmdir("papers"), 0);

    assert_true(!chown(".", USER, USER));
    assert_false(keeps_entries(0)); // as under sudo
}

static void a_group_s_volume_holds_a_private_cache_for_each_user(void **state) {
    (void)state;
    if (geteuid()) skip();
    run_scenario(&(void *){(void *)share_a_volume});
}

static void work_with_small_files(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){64, 64});
    work();
}

static void work_needs_no_cache(void) {
    assert_child_succeeds(work_with_small_files);
    setenv("WEFT_CACHE_MB", "0", 1);
    assert_child_succeeds(work);
    assert_int_equal(usage().entries, 0);
    unsetenv("WEFT_CACHE_MB");
    write_text("weft", "not a folder");
    assert_child_succeeds(work);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    assert_child_succeeds(work);
}

static bool disk_is_full;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker sends the cache's writes here
__typeof__(write) __real_write;

ssize_t __wrap_write(int file, const void *data, size_t size) {
    return __real_write(disk_is_full && size > 100 ? open("/dev/full", O_WRONLY) : file, data, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void a_full_disk_leaves_nothing_behind(void) {
    static const char contents[1000];
    Cache cache = located();
    disk_is_full = true;
    assert_false(cache_write(&cache, cache_key("a", 1), contents, sizeof contents));
    assert_int_equal(usage().entries, 0);
    disk_is_full = false;
    assert_true(cache_write(&cache, cache_key("a", 1), contents, sizeof contents));
}

static void the_least_used_entries_make_room(void) {
    static const char contents[20000];
    Bytes found = {0};
    setenv("WEFT_CACHE_MB", "1", 1);
    Cache cache = located();
    for (unsigned i = 0; i < 500; i++) {
        assert_true(cache_write(&cache, cache_key(&i, sizeof i), contents, sizeof contents));
        assert_true(usage().bytes <= cache.limit + cache.limit / 8);
    }
    assert_false(cache_read(&cache, cache_key(&(unsigned){0}, sizeof(unsigned)), &found));
    assert_true(cache_read(&cache, cache_key(&(unsigned){499}, sizeof(unsigned)), &found));
    write_text("weft/notes.txt", "the user's own");
    assert_int_equal(cache_trim(&cache, 0).entries, 0);
    assert_int_equal(access("weft/notes.txt", F_OK), 0);
    bytes_free(&found);
}

static int included_value(void) {
    int value;
    cl_kernel kernel =
        build_kernel("#include \"value.h\"\nkernel void k(global int *x) { *x = VALUE; }", "-I first -I second");
    cl_mem out = new_buffer(sizeof value, NULL);
    SET_ARG(kernel, 0, out);
    launch(kernel, 1, 1);
    read_buffer(out, sizeof value, &value);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
    return value;
}

static void include_a_header(void) {
    open_host(NULL);
    assert_int_equal(included_value(), 1);
}

static void headers_are_part_of_the_key(void) {
    assert_true(!mkdir("first", S_IRWXU) && !mkdir("second", S_IRWXU) && !mkdir("elsewhere", S_IRWXU));
    write_text("second/value.h", "#define VALUE 1");
    assert_true(starts_compiler(include_a_header));
    assert_false(starts_compiler(include_a_header));
    open_host(NULL);
    write_text("second/value.h", "#define VALUE 2");
    assert_int_equal(included_value(), 2);
    write_text("first/value.h", "#define VALUE 3");
    assert_int_equal(included_value(), 3);
    write_text("elsewhere/value.h", "#define VALUE 4");
    assert_int_equal(chdir("elsewhere"), 0);
    assert_int_equal(included_value(), 4);
}

static void the_compiler_s_build_id_is_where_the_key_looks(void) {
    static const char note[] = {NT_GNU_BUILD_ID, 0, 0, 0, 'G', 'N', 'U', 0};
    Bytes head = {0};
    int file = open(WEFT_BUILD_DIR "/lib/weft/weft-compiler", O_RDONLY);
    assert_true(os_read_exactly(file, 4096 - 32, &head));
    assert_non_null(memmem(head.data, head.size, note, sizeof note));
    bytes_free(&head);
}

static void many_processes_share_one_cache(void) {
    for (unsigned i = 0; i < 8; i++) {
        if (fork()) continue;
        for (unsigned salt = 0; salt < 4; salt++) assert_working((salt + i) % 4);
        exit(0);
    }
    for (int status; wait(&status) > 0;) assert_int_equal(status, 0);
    assert_int_equal(usage().entries, 8);
    assert_false(starts_compiler(work));
}

static bool has_logged(const char *text) {
    Bytes log = {0};
    bool found = os_read_file("log", &log) && strstr(log.data, text);
    bytes_free(&log);
    return found;
}

enum { LONG_ITEMS = 1 << 16, LONG_ROUNDS = 3000 };

static void launch_long_kernel(bool (*goes_on)(void)) {
    static unsigned results[LONG_ITEMS];
    open_host(NULL);
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * out, int rounds) {
                                        uint x = get_global_id(0);
                                        for (int i = 0; i < rounds; i++) x = x * x + i;
                                        out[get_global_id(0)] += x;
                                    }),
                                    NULL);
    cl_mem out = new_buffer(sizeof results, NULL);
    int rounds = LONG_ROUNDS;
    unsigned launches = 0;
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, rounds);
    do {
        launch(kernel, LONG_ITEMS, 0);
        read_buffer(out, sizeof results, results);
        launches++;
    } while (goes_on && goes_on());
    for (unsigned id = 0; id < LONG_ITEMS; id += 61) {
        unsigned x = id;
        for (int i = 0; i < rounds; i++) x = x * x + i;
        assert_int_equal(results[id], launches * x);
    }
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
}

// The program, its two tiers and the index.
static bool lacks_entries(void) { return usage().entries < 4 || !has_logged("tier 2"); }
static void launch_until_tier_2(void) { launch_long_kernel(lacks_entries); }
static void launch_once(void) { launch_long_kernel(NULL); }

static void a_later_process_starts_with_tier_2(void) {
    assert_true(starts_compiler(launch_until_tier_2));
    const char *log = log_of_child(launch_once);
    assert_non_null(strstr(log, "tier 2 (exact), loaded"));
    assert_true(!strstr(log, "tier 1") && !strstr(log, "compiler"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(a_warm_cache_needs_no_compiler),
        SCENARIO(doubtful_entries_are_replaced),
        SCENARIO(a_folder_that_others_could_write_starts_afresh),
        cmocka_unit_test(a_group_s_volume_holds_a_private_cache_for_each_user),
        SCENARIO(work_needs_no_cache),
        SCENARIO(a_full_disk_leaves_nothing_behind),
        SCENARIO(the_least_used_entries_make_room),
        SCENARIO(headers_are_part_of_the_key),
        SCENARIO(the_compiler_s_build_id_is_where_the_key_looks),
        SCENARIO(many_processes_share_one_cache),
        SCENARIO(a_later_process_starts_with_tier_2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
