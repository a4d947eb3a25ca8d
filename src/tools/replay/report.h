// The table that `weft replay` prints, a row at a time.
#pragma once

#include "tools/common/loader.h"

typedef struct {
    int name_width;
    bool is_quiet;
    const char *heading; // the last one printed
} Table;

// `answers` are those of run_replay, each with what it was run "on". For variants, `devices` is empty.
void print_launch(Table *table, const char *name, Devices devices, const json_t *answers);
