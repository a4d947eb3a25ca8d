// Tests that run in processes of their own, in a fresh folder that holds their cache.
#pragma once

#include "support/steps.h"

#define SCENARIO(body) {#body, run_scenario, NULL, NULL, (void *)body}

// `*body` is a function that takes nothing. The working directory is the folder, and the cache is `weft` in it.
void run_scenario(void **body);

// Builds and checks a small kernel, and opens the host if that is closed. Each salt gives another source.
void assert_working(unsigned salt);

// Runs `body` in a child with WEFT_LOG=2, and gives what it logged.
const char *log_of_child(void (*body)(void));

void write_text(const char *path, const char *text);
