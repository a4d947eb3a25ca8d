// The search for a team's size, on a model of a machine.
#include "code/team_tuner.h"
#include "support/support.h"

#include <string.h>

enum { UNITS = 16, LAUNCHES = 3000 };

typedef struct {
    unsigned work_ns, join_ns;
} Machine;

// Returns how many launches ran on each number of threads.
static const unsigned *run_launches(TeamTuner *tuner, Machine machine, unsigned count) {
    static unsigned launches[UNITS + 1];
    memset(launches, 0, sizeof launches);
    for (unsigned i = 0; i < count; i++) {
        unsigned threads = team_limit(tuner) ? team_limit(tuner) : UNITS, stall = i % 11 ? 1 : 50;
        assert_true(threads <= UNITS);
        launches[threads]++;
        if (team_wants_timing(tuner))
            team_report(tuner, threads, UNITS, stall * (machine.work_ns / threads + machine.join_ns * (threads - 1)),
                        1000);
    }
    return launches;
}

static void most_launches_get_the_best_team(void **state) {
    (void)state;
    static const struct {
        Machine machine;
        unsigned best;
    } cases[] = {{{3000, 1000}, 1}, {{20000, 800}, 5}, {{80000, 40}, UNITS}};
    for (size_t c = 0; c < COUNT_OF(cases); c++)
        assert_true(run_launches(&(TeamTuner){0}, cases[c].machine, LAUNCHES)[cases[c].best] > LAUNCHES * 95 / 100);
}

static void a_team_grows_again_when_the_work_does(void **state) {
    (void)state;
    TeamTuner tuner = {0};
    run_launches(&tuner, (Machine){3000, 1000}, 500);
    run_launches(&tuner, (Machine){80000, 40}, LAUNCHES);
    assert_true(run_launches(&tuner, (Machine){80000, 40}, LAUNCHES)[UNITS] > LAUNCHES * 95 / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_launches_get_the_best_team),
        cmocka_unit_test(a_team_grows_again_when_the_work_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
