#include "code/background.h"

#include "os/fork.h"
#include "os/thread.h"
#include "os/topology.h"

enum { MAX_THREADS = 4 };

static struct Jobs {
    BackgroundJob *first, *last;
    atomic_uint threads, optional_threads;
} jobs;

FORK_SAFE_LOCK(lock, jobs = (struct Jobs){0})

static void *serve(void *first) {
    for (BackgroundJob *job = first; job;) {
        job->run(job);
        lock_take();
        job = jobs.first;
        if (job) jobs.first = job->next;
        if (!job) jobs.threads--;
        lock_give();
    }
    return NULL;
}

static void *serve_optional(void *argument) {
    BackgroundJob *job = argument;
    job->run(job);
    jobs.optional_threads--;
    return NULL;
}

static bool start_optional(BackgroundJob *job) {
    jobs.optional_threads++;
    bool started = os_start_thread("weft-compile", serve_optional, job);
    if (!started) jobs.optional_threads--;
    return started;
}

unsigned background_running(void) { return jobs.threads + jobs.optional_threads; }

void background_hurry(BackgroundJob *job) {
    lock_take();
    BackgroundJob *before = jobs.first;
    while (before && before->next != job) before = before->next;
    if (before) {
        before->next = job->next;
        if (jobs.last == job) jobs.last = before;
        job->next = jobs.first;
        jobs.first = job;
    }
    lock_give();
}

bool background_submit(BackgroundJob *job) {
    if (job->is_optional) return start_optional(job);
    job->next = NULL;
    lock_take();
    bool has_room = !jobs.threads || (jobs.threads < MAX_THREADS && jobs.threads < os_unit_count() / 2);
    if (has_room && os_start_thread("weft-compile", serve, job)) {
        jobs.threads++;
    } else if (jobs.threads) {
        *(jobs.first ? &jobs.last->next : &jobs.first) = job;
        jobs.last = job;
    }
    bool accepted = jobs.threads;
    lock_give();
    return accepted;
}
