// Parallel loops and commands, below the API.
#include "abi/launch.h"
#include "core/queue/event.h"
#include "devices/cpu/schedule/pool.h"
#include "support/steps.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { UNITS = 5, MAX_ITEMS = 5000, THREADS = 4, ROUNDS = 400 };

static void mark(void *marks, uint64_t begin, uint64_t end, char *memory) {
    (void)memory;
    for (uint64_t i = begin; i < end; i++) ((char *)marks)[i]++;
}

static cl_int run_marking(void *marks, const Execution *execution) {
    return pool_run(execution,
                    &(ParallelLoop){.run = mark, .data = *(char **)marks, .count = MAX_ITEMS, .cost_ns = 100000});
}

static void *run_loops(void *seed) {
    const uint64_t costs[] = {0, 3000, 20000, 10000000, COST_UNKNOWN};
    for (int round = 0; round < ROUNDS; round++) {
        char marks[MAX_ITEMS] = {0};
        uint64_t count = rand_r(seed) % (round % 2 ? MAX_ITEMS : 2 * UNITS), spent = UINT64_MAX;
        ParallelLoop loop = {mark, marks, count, costs[rand_r(seed) % COUNT_OF(costs)], .spent_ns = &spent};
        if (pool_run(NULL, &loop) || spent == UINT64_MAX) return seed;
        for (uint64_t i = 0; i < MAX_ITEMS; i++)
            if (marks[i] != (i < count)) return seed;
    }
    return NULL;
}

static void run_threads(void *(*function)(void *)) {
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, function, &seeds[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

static void each_item_runs_once_under_many_leaders(void **state) {
    (void)state;
    run_threads(run_loops);
}

static void add_length(void *total, uint64_t begin, uint64_t end, char *memory) {
    (void)memory;
    atomic_fetch_add((atomic_uint_least64_t *)total, end - begin);
}

static void counts_may_exceed_32_bits(void **state) {
    (void)state;
    atomic_uint_least64_t total = 0;
    const uint64_t count = (UINT64_C(1) << 50) + 12345;
    assert_ok(pool_run(NULL, &(ParallelLoop){.run = add_length, .data = &total, .count = count, .cost_ns = 1000000}));
    assert_int_equal(total, count);
}

enum { MEMORY_BYTES = 3 << 20, STACK_BYTES = 24 << 20 };

// Returns only when every unit has come, each with a workspace of its own.
static void meet(void *counts, uint64_t begin, uint64_t end, char *memory) {
    atomic_int *arrived = counts, *sound = arrived + 1;
    volatile char *stack = __builtin_alloca(STACK_BYTES);
    volatile float one = 1, tiny = 1e-10f;
    stack[0] = memory[0] = memory[MEMORY_BYTES - 1] = (char)begin;
    atomic_fetch_add(arrived, end - begin);
    await_value(arrived, UNITS);
    bool own = stack[0] == (char)begin && memory[0] == (char)begin;
    atomic_fetch_add(sound, own && (uintptr_t)memory % WORKER_MEMORY_ALIGNMENT == 0 && one + tiny == one);
}

static void all_units_join_with_memory_stack_and_default_rounding(void **state) {
    (void)state;
    atomic_int counts[2] = {0};
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    cl_int status =
        pool_run(NULL, &(ParallelLoop){meet, counts, UNITS, COST_UNKNOWN, MEMORY_BYTES, STACK_BYTES, .spent_ns = NULL});
    int raised = fetestexcept(FE_ALL_EXCEPT);
    volatile float one = 1, tiny = 1e-10f, sum = one + tiny;
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_int_equal(counts[1], UNITS);
    assert_int_equal(raised, 0);
    assert_true(sum > one);
}

// The first item waits for all others, which include the rest of its own share.
static void stall_first(void *done, uint64_t begin, uint64_t end, char *memory) {
    (void)memory;
    if (!begin) await_value(done, MAX_ITEMS - (int)end);
    atomic_fetch_add((atomic_int *)done, end - begin);
}

static void idle_threads_steal(void **state) {
    (void)state;
    atomic_int done = 0;
    assert_ok(
        pool_run(NULL, &(ParallelLoop){.run = stall_first, .data = &done, .count = MAX_ITEMS, .cost_ns = 1 << 30}));
    assert_int_equal(done, MAX_ITEMS);
}

static void count_strangers(void *state, uint64_t begin, uint64_t end, char *memory) {
    static _Thread_local bool is_caller;
    (void)memory;
    is_caller |= begin == end;
    if (!is_caller) atomic_fetch_add((atomic_uint *)state, 1);
    usleep(200);
}

static void a_loop_may_ask_for_one_thread(void **state) {
    (void)state;
    atomic_uint strangers = 0;
    count_strangers(&strangers, 0, 0, NULL);
    assert_ok(pool_run(NULL, &(ParallelLoop){count_strangers, &strangers, 100, 20000000, .thread_limit = 1}));
    assert_int_equal(strangers, 0);
}

static void impossible_memory_is_an_error(void **state) {
    (void)state;
    char marks[UNITS] = {0};
    assert_status(pool_run(NULL, &(ParallelLoop){mark, marks, UNITS, COST_UNKNOWN, SIZE_MAX, .stack_bytes = 0}),
                  CL_OUT_OF_RESOURCES);
    assert_status(pool_run(NULL, &(ParallelLoop){mark, marks, UNITS, .stack_bytes = SIZE_MAX}), CL_OUT_OF_RESOURCES);
    assert_int_equal(marks[0], 0);
}

static char shared_marks[MAX_ITEMS];

// The marks are plain bytes, so only the queue's order keeps them right.
static void *enqueue_mixture(void *seed) {
    static const CommandOps ops = {.run = run_marking};
    char *marks = shared_marks;
    for (int round = 0; round < ROUNDS; round++) {
        cl_event event = NULL;
        Command command = {CL_COMMAND_TASK,    &ops, &marks, sizeof marks, rand_r(seed) % 4 ? 0 : COST_UNKNOWN,
                           .may_linger = false};
        Ordering ordering = {.event = round % 2 ? &event : NULL, .blocking = rand_r(seed) % 4 == 0};
        if (enqueue(cl.queue, &command, &ordering)) return seed;
        if (event && rand_r(seed) % 2 && event_wait(event)) return seed;
        object_release(event);
    }
    return queue_finish(cl.queue) ? seed : NULL;
}

static void threads_share_one_queue(void **state) {
    (void)state;
    run_threads(enqueue_mixture);
    for (int i = 0; i < MAX_ITEMS; i++) assert_int_equal(shared_marks[i], (char)(THREADS * ROUNDS));
}

static cl_int note_thread(void *data, const Execution *execution) {
    (void)execution;
    **(pthread_t **)data = pthread_self();
    return CL_SUCCESS;
}

static void short_commands_return_to_the_caller_after_a_backlog(void **state) {
    (void)state;
    pthread_t runner, *data = &runner;
    Command command = {CL_COMMAND_TASK,    &(CommandOps){.run = note_thread}, &data, sizeof data, COST_UNKNOWN,
                       .may_linger = false};
    do {
        assert_ok(enqueue(cl.queue, &command, &(Ordering){0}));
        command.cost_ns = 0;
    } while (atomic_load(&cl.queue->pending));
    assert_ok(enqueue(cl.queue, &command, &(Ordering){0}));
    assert_true(pthread_equal(runner, pthread_self()));
}

static cl_int fail_to_run(void *data, const Execution *execution) {
    (void)data, (void)execution;
    return CL_OUT_OF_RESOURCES;
}

static void failed_command_is_reported_once(void **state) {
    (void)state;
    Command command = {.type = CL_COMMAND_TASK, .ops = &(CommandOps){.run = fail_to_run}};
    assert_status(enqueue(cl.queue, &command, &(Ordering){0}), CL_OUT_OF_RESOURCES);
    command.cost_ns = COST_UNKNOWN;
    assert_ok(enqueue(cl.queue, &command, &(Ordering){0}));
    assert_status(clFinish(cl.queue), CL_OUT_OF_RESOURCES);
    assert_ok(clFinish(cl.queue));
}

static void settle_parent(cl_event child, cl_int status, void *parent) {
    (void)child;
    event_settle(parent, status);
}

static cl_command_queue device_queue;

// Each generation lingers until the next has ended.
static cl_int spawn(void *data, const Execution *execution) {
    static const CommandOps ops = {.run = spawn};
    atomic_int *left = *(atomic_int **)data;
    cl_event child;
    if (atomic_fetch_sub(left, 1) == 1) return CL_SUCCESS;
    Command command = {CL_COMMAND_TASK, &ops, data, sizeof left, 0, .may_linger = true};
    cl_int status = enqueue(device_queue, &command, &(Ordering){.event = &child});
    if (status) return status;
    event_linger(execution->event);
    status = event_when_ended(child, settle_parent, execution->event);
    object_release(child);
    return status;
}

static void commands_linger_for_generations(void **state) {
    (void)state;
    device_queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE);
    atomic_int left = 30000, *data = &left;
    Command command = {CL_COMMAND_TASK, &(CommandOps){.run = spawn}, &data, sizeof data, 0, .may_linger = true};
    assert_ok(enqueue(cl.queue, &command, &(Ordering){0}));
    assert_ok(clFinish(cl.queue));
    assert_int_equal(left, 0);
    left = 10;
    assert_ok(command_run_within(&command, &(Execution){.queue = cl.queue}));
    assert_int_equal(left, 0);
    assert_ok(clReleaseCommandQueue(device_queue));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_units_join_with_memory_stack_and_default_rounding),
        cmocka_unit_test(each_item_runs_once_under_many_leaders),
        cmocka_unit_test(counts_may_exceed_32_bits),
        cmocka_unit_test(idle_threads_steal),
        cmocka_unit_test(a_loop_may_ask_for_one_thread),
        cmocka_unit_test(impossible_memory_is_an_error),
        cmocka_unit_test(threads_share_one_queue),
        cmocka_unit_test(short_commands_return_to_the_caller_after_a_backlog),
        cmocka_unit_test(failed_command_is_reported_once),
        cmocka_unit_test(commands_linger_for_generations),
    };
    setenv("WEFT_THREADS", "5", 1);
    return RUN_TESTS(tests);
}
