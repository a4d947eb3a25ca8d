#include "runtime_code/scenario.h"

#include "os/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void (*child_body)(void);

// ThreadSanitizer would sleep for a second in each of the many processes.
__attribute__((visibility("default"))) const char *
__tsan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
    return "atexit_sleep_ms=0";
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void run_scenario(void **body) {
    char folder[] = WEFT_BUILD_DIR "/tests/scenario XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_child_succeeds(*body);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void assert_working(unsigned salt) {
    enum { ITEMS = 100 };
    char source[128];
    unsigned results[ITEMS];
    if (!cl.context) open_host(NULL);
    snprintf(source, sizeof source, "kernel void k(global uint *x) { x[get_global_id(0)] = get_global_id(0) + %uu; }",
             salt);
    cl_kernel kernel = build_kernel(source, NULL);
    cl_mem out = new_buffer(sizeof results, NULL);
    SET_ARG(kernel, 0, out);
    launch(kernel, ITEMS, 0);
    read_buffer(out, sizeof results, results);
    for (unsigned i = 0; i < ITEMS; i++) assert_int_equal(results[i], i + salt);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
}

static void run_logged(void) {
    setenv("WEFT_LOG", "2", 1);
    assert_int_equal(dup2(creat("log", S_IRWXU), STDERR_FILENO), STDERR_FILENO);
    child_body();
}

const char *log_of_child(void (*body)(void)) {
    static Bytes log;
    child_body = body;
    assert_child_succeeds(run_logged);
    log.size = 0;
    assert_true(os_read_file("log", &log));
    return log.data;
}

void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}
