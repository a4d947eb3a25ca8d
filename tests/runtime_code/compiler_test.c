// The compiler's processes, in hosts of many habits.
#include "runtime_code/scenario.h"

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// It keeps the preprocessor busy for many seconds.
static const char *const slow_source = "#if __INCLUDE_LEVEL__ < 40\n#include \"slow.h\"\n#include \"slow.h\"\n#endif\n";

// A compiler then has a keeper, which is the caller's child.
static void adopt_orphans(void) { assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); }

// The first child of `parent` that has this name and one of these states, or 0.
static pid_t find_child(pid_t parent, const char *name, const char *states, pid_t (*look_within)(pid_t, const char *)) {
    glob_t found;
    pid_t child = 0;
    assert_int_equal(glob("/proc/[0-9]*/stat", 0, NULL, &found), 0);
    for (size_t i = 0; !child && i < found.gl_pathc; i++) {
        char line[256] = "", *rest;
        FILE *file = fopen(found.gl_pathv[i], "r");
        if (!file) continue;
        pid_t process = strtol(fgets(line, sizeof line, file) ? line : "", &rest, 10);
        fclose(file);
        if (strncmp(rest, name, strlen(name)) != 0 || strtol(rest + strlen(name) + 1, NULL, 10) != parent) continue;
        child = look_within ? look_within(process, states) : strchr(states, rest[strlen(name)]) ? process : 0;
    }
    globfree(&found);
    return child;
}

static pid_t compiler_below(pid_t parent, const char *states) {
    return find_child(parent, " (weft-compiler) ", states, NULL);
}

static pid_t keeper_in(const char *states) { return find_child(getpid(), " (weft-keeper) ", states, NULL); }

static pid_t kept_compiler(const char *states) {
    return find_child(getpid(), " (weft-keeper) ", states, compiler_below);
}

static void end_compiler(pid_t process) {
    assert_true(process > 0);
    assert_int_equal(kill(process, SIGKILL), 0);
    while (!kill(process, 0)) nap();
}

static void *build_slowly(void *result) {
    write_text("slow.h", slow_source);
    cl_program program = clCreateProgramWithSource(cl.context, 1, (const char *[]){slow_source}, NULL, NULL);
    *(cl_int *)result = clBuildProgram(program, 0, NULL, "-I .", NULL, NULL);
    return program;
}

static void one_compiler_serves_until_it_dies(void) {
    adopt_orphans();
    open_host(NULL);
    assert_int_equal(kept_compiler("RSD"), 0);
    assert_working(1);
    pid_t first = kept_compiler("RSD");
    assert_working(2);
    end_compiler(first);
    assert_int_equal(kept_compiler("RSD"), 0);
    assert_working(3);
}

static void a_killed_compiler_fails_one_build(void) {
    pthread_t thread;
    pid_t compiler;
    cl_int status;
    void *program;
    char log[256];
    adopt_orphans();
    open_host(NULL);
    pthread_create(&thread, NULL, build_slowly, &status);
    while (!(compiler = kept_compiler("R"))) nap();
    assert_working(1); // another compiler serves meanwhile
    end_compiler(compiler);
    pthread_join(thread, &program);
    assert_status(status, CL_BUILD_PROGRAM_FAILURE);
    assert_ok(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_non_null(strstr(log, "killed"));
    assert_ok(clReleaseProgram(program));
    assert_working(2);
}

static void kill_in_mid_build(bool adopts) {
    pid_t application = fork();
    if (!application) {
        if (adopts) adopt_orphans();
        open_host(NULL);
        build_slowly(&(cl_int){0});
        _exit(1);
    }
    while (!(adopts ? find_child(application, " (weft-keeper) ", "R", compiler_below) : compiler_below(getpid(), "R")))
        nap();
    assert_int_equal(kill(application, SIGKILL), 0);
    while (waitpid(-1, NULL, __WALL) > 0) continue;
    assert_int_equal(errno, ECHILD);
}

static void no_compiler_outlives_a_killed_application(void) {
    adopt_orphans();
    kill_in_mid_build(false);
    kill_in_mid_build(true);
}

static void fail_on_signal(int number) { _exit(number); }

static void the_host_sees_no_child(void) {
    signal(SIGCHLD, fail_on_signal);
    assert_working(1);
    assert_int_equal(wait(NULL), -1);
    assert_int_equal(errno, ECHILD);
    signal(SIGCHLD, SIG_DFL); // LeakSanitizer has a child
}

static void end_compilers_unseen(void) {
    int ends[2];
    signal(SIGCHLD, fail_on_signal);
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    open_host(NULL);
    for (unsigned salt = 0; salt < 6; salt++) {
        char source[32];
        snprintf(source, sizeof source, "constant int salt = %u;", salt);
        assert_ok(clReleaseProgram(build_program(source, NULL)));
        assert_int_equal(keeper_in("Z"), 0);
        assert_int_equal(wait(NULL), -1);
        assert_int_equal(errno, ECHILD);
        if (!salt) assert_true(!close(ends[1]) && read(ends[0], &(char){0}, 1) == 0); // nobody else holds the pipe
        if (salt % 2)
            closefrom(STDERR_FILENO + 1);
        else
            end_compiler(kept_compiler("RSD"));
    }
    assert_working(1);
    signal(SIGCHLD, SIG_DFL);
}

static void a_subreaper_sees_no_child(void) {
    adopt_orphans();
    end_compilers_unseen();
}

static void *build_and_end(void *unused) {
    assert_working(1);
    return unused;
}

static void a_keeper_outlives_the_thread_that_started_it(void) {
    pthread_t thread;
    adopt_orphans();
    signal(SIGCHLD, SIG_IGN);
    pthread_create(&thread, NULL, build_and_end, NULL);
    pthread_join(thread, NULL);
    pid_t keeper = keeper_in("RSD");
    assert_true(keeper && !kill(keeper, SIGSTOP));
    closefrom(STDERR_FILENO + 1);
    assert_working(2);
    assert_int_equal(kill(keeper, 0), -1);
    signal(SIGCHLD, SIG_DFL);
}

static void be_the_first_process(void) {
    assert_int_equal(getpid(), 1);
    assert_int_equal(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    assert_int_equal(mount("proc", "/proc", "proc", 0, NULL), 0);
    end_compilers_unseen();
}

static void start_a_container(void) {
    assert_int_equal(unshare(CLONE_NEWPID | CLONE_NEWNS), 0);
    assert_child_succeeds(be_the_first_process);
    _exit(0); // no process can start here any more, not even LeakSanitizer's
}

static void a_container_s_first_process_sees_no_child(void **state) {
    (void)state;
    // NOLINTNEXTLINE(bugprone-command-processor)
    if (system("unshare --pid --fork --mount-proc true")) skip();
    run_scenario(&(void *){(void *)start_a_container});
}

static void a_bare_host_can_build(void) {
    open_host(NULL);
    signal(SIGCHLD, SIG_IGN);
    clearenv();
    setenv("PATH", "", 1);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    assert_working(1);
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    assert_int_equal(fcntl(STDOUT_FILENO, F_GETFD), -1);
    signal(SIGCHLD, SIG_DFL);
}

static void reused_descriptors_are_left_alone(void) {
    int ends[2];
    char byte;
    setenv("WEFT_CACHE_MB", "0", 1);
    assert_working(1);
    closefrom(STDERR_FILENO + 1);
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    int copy = dup(ends[1]);
    assert_working(2);
    assert_int_equal(read(ends[0], &byte, 1), -1);
    assert_int_equal(write(ends[1], "a", 1) + write(copy, "b", 1) + read(ends[0], &byte, 1), 3);
}

static void a_lack_of_descriptors_fails_one_build(void) {
    struct rlimit limit;
    open_host(NULL);
    cl_program program = clCreateProgramWithSource(cl.context, 1, (const char *[]){"kernel void k() {}"}, NULL, NULL);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    cl_int status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_status(status, CL_BUILD_PROGRAM_FAILURE);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_ok(clReleaseProgram(program));
}

static cl_kernel inherited;

static void use_inherited_kernel(void) {
    int result;
    cl_mem out = new_buffer(sizeof result, NULL);
    SET_ARG(inherited, 0, out);
    launch(inherited, 1, 1);
    read_buffer(out, sizeof result, &result);
    assert_int_equal(result, 5);
    assert_ok(clReleaseMemObject(out));
}

static void work_in_child(void) {
    use_inherited_kernel();
    assert_working(2);
    _exit(0);
}

// The fork comes while the kernel's code is being made in the background.
static void both_sides_of_a_fork_can_build(void) {
    if (IS_SANITIZED) return; // their allocators and threads do not survive such a fork
    open_host(NULL);
    inherited = build_kernel("kernel void k(global int *x) { *x = 5 + sin((float)*x); }", NULL);
    assert_child_succeeds(work_in_child);
    use_inherited_kernel();
    assert_working(3);
}

static void work_at_exit(void) { assert_working(2); }

static void exit_handlers_can_build(void) {
    assert_working(1);
    atexit(work_at_exit);
}

static void *work_in_thread(void *salt) {
    for (unsigned i = 0; i < 3; i++) assert_working((uintptr_t)salt * 10 + i);
    return NULL;
}

static void many_threads_can_build(void) {
    pthread_t threads[8];
    open_host(NULL);
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, work_in_thread, (void *)(i / 2));
    for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
}

static size_t mapping_count(void) {
    size_t lines = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int c; file && (c = fgetc(file)) != EOF;) lines += c == '\n';
    if (file) fclose(file);
    return lines;
}

static void build_and_launch_often(unsigned builds, int launches) {
    for (unsigned i = 0; i < builds; i++) assert_working(i % 4);
    cl_kernel kernel = build_kernel("kernel void k(int step) {}", NULL);
    for (int step = 0; step < launches; step++) {
        SET_ARG(kernel, 0, step);
        launch(kernel, 1 + step % 1000, 0);
    }
    assert_ok(clFinish(cl.queue));
    assert_ok(clReleaseKernel(kernel));
}

// Under a sanitizer, its own leak check stands in for the measurement.
static void memory_stays_level(void) {
    build_and_launch_often(100, 10000);
    size_t bytes = mallinfo2().uordblks, mappings = mapping_count();
    build_and_launch_often(IS_SANITIZED ? 100 : 10000, IS_SANITIZED ? 10000 : 1000000);
    assert_true(IS_SANITIZED || mallinfo2().uordblks < bytes + (1 << 20));
    assert_true(IS_SANITIZED || mapping_count() < mappings + 32);
}

static void perf_learns_the_kernel_s_name(void) {
    for (int is_dump = 0; is_dump < 2; is_dump++) {
        char path[64];
        Bytes file = {0};
        setenv("WEFT_PERF", is_dump ? "jitdump" : "map", 1);
        assert_working(is_dump);
        snprintf(path, sizeof path, is_dump ? "/tmp/jit-%d.dump" : "/tmp/perf-%d.map", getpid());
        assert_true(os_read_file(path, &file) && !unlink(path));
        assert_true(is_dump ? !memcmp(file.data, "DTiJ", 4) : !!strstr(file.data, " k\n"));
        bytes_free(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(one_compiler_serves_until_it_dies),
        SCENARIO(a_killed_compiler_fails_one_build),
        SCENARIO(no_compiler_outlives_a_killed_application),
        SCENARIO(the_host_sees_no_child),
        SCENARIO(a_subreaper_sees_no_child),
        SCENARIO(a_keeper_outlives_the_thread_that_started_it),
        cmocka_unit_test(a_container_s_first_process_sees_no_child),
        SCENARIO(a_bare_host_can_build),
        SCENARIO(reused_descriptors_are_left_alone),
        SCENARIO(a_lack_of_descriptors_fails_one_build),
        SCENARIO(both_sides_of_a_fork_can_build),
        SCENARIO(exit_handlers_can_build),
        SCENARIO(many_threads_can_build),
        SCENARIO(memory_stays_level),
        SCENARIO(perf_learns_the_kernel_s_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
