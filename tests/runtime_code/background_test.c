// The order of background jobs. Their threads are replaced by calls that the test makes when it chooses.
#include "code/background.h"

#include "os/thread.h"
#include "os/topology.h"
#include "support/support.h"

#include <string.h>

static struct {
    void *(*function)(void *);
    void *argument;
} threads[2];
static unsigned thread_count;
static BackgroundJob jobs[5];
static char order[COUNT_OF(jobs) + 1];

unsigned os_unit_count(void) { return 2; }

bool os_start_thread(const char *name, void *(*function)(void *), void *argument) {
    assert_true(name && thread_count < COUNT_OF(threads));
    threads[thread_count].function = function;
    threads[thread_count++].argument = argument;
    return true;
}

static void run_thread(unsigned index) { threads[index].function(threads[index].argument); }
static void note(BackgroundJob *job) { order[strlen(order)] = (char)('0' + (job - jobs)); }

static int reset(void **state) {
    (void)state;
    thread_count = 0;
    memset(order, 0, sizeof order);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) jobs[i] = (BackgroundJob){.run = note};
    return 0;
}

static void a_hurried_job_starts_next(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) assert_true(background_submit(&jobs[i]));
    background_hurry(&jobs[3]);
    background_hurry(&jobs[3]);
    background_hurry(&jobs[0]);
    assert_true(background_submit(&jobs[4]));
    background_hurry(&jobs[2]);
    assert_int_equal(thread_count, 1);
    run_thread(0);
    assert_string_equal(order, "02314");
    assert_false(background_running());
}

static void nothing_waits_for_an_optional_job(void **state) {
    (void)state;
    jobs[0].is_optional = true;
    for (int i = 0; i < 3; i++) assert_true(background_submit(&jobs[i]));
    assert_int_equal(thread_count, 2);
    run_thread(1);
    assert_true(background_running());
    run_thread(0);
    assert_string_equal(order, "120");
    assert_false(background_running());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_hurried_job_starts_next, reset),
        cmocka_unit_test_setup(nothing_waits_for_an_optional_job, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
