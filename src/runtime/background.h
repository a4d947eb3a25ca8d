// Work that nobody waits for. Its threads exist only while there is some. It is dropped at exit and in a forked child.
#pragma once

#include <stdbool.h>

typedef struct BackgroundJob {
    struct BackgroundJob *next;
    void (*run)(struct BackgroundJob *job);
} BackgroundJob;

// Jobs start in order, on at most half of the compute units. False if there is no thread to run it.
bool background_submit(BackgroundJob *job);

bool background_is_busy(void);
