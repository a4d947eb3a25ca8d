// What `weft record` shares with all the processes that it watches: one JSON object, in a file. Its members are:
//   settings  "kernels" (patterns), "count", "shapes", "skip", "max_total" and "max_memory" (bytes)
//   kernels   for each kernel of each program, the number of launches taken of each shape
//   files     by name: its "bytes" on disk so far, and whether it is "finished"
//   next      the number of the next file
//   notes     for each thing that the user should know, the set of kernels that it concerns
#pragma once

#include "os/file.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *folder;
    OsFile lock;
    json_t *contents;
} Ledger;

void ledger_create(const char *folder, json_t *settings);
// The rest is safe in any thread. Nobody else can open the ledger until it is closed, which saves its contents.
bool ledger_open(Ledger *ledger, const char *folder);
void ledger_close(Ledger *ledger);

// The object that `parent` has under `key`, which is added if there is none.
json_t *member_object(json_t *parent, const char *key);
