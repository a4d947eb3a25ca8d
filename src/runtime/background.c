#include "runtime/background.h"

#include "runtime/device.h"
#include "runtime/fork_lock.h"
#include "runtime/os.h"

enum { MAX_THREADS = 4 };

static struct Jobs {
    BackgroundJob *first, *last;
    atomic_uint threads;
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

bool background_is_busy(void) { return jobs.threads; }

bool background_submit(BackgroundJob *job) {
    job->next = NULL;
    lock_take();
    bool has_room = !jobs.threads || (jobs.threads < MAX_THREADS && jobs.threads < device_root()->unit_count / 2);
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
