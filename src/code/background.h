// Work that nobody waits for. Its threads exist only while there is some. It is dropped at exit and in a forked child.
#pragma once

#include <stdbool.h>

typedef struct BackgroundJob {
    struct BackgroundJob *next;
    void (*run)(struct BackgroundJob *job);
    bool is_optional; // it gets a thread of its own, so that no other job waits for it
} BackgroundJob;

// Jobs start in order, on at most half of the compute units. False if there is no thread to run it.
bool background_submit(BackgroundJob *job);

// Makes the job the next to start, if it is still waiting.
void background_hurry(BackgroundJob *job);

// The jobs that have a thread now.
unsigned background_running(void);
