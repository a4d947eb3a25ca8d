// Which launches are recorded. The counts and the limit on size hold across processes, through the ledger.
#pragma once

#include "tools/layer/record/known.h"
#include "tools/record/format.h"

#include <limits.h>

enum { MAX_KERNEL_ID = 40, MAX_SHAPE = 160 };

// A launch's place among those that are recorded.
typedef struct {
    const char *kernel;     // its name
    char id[MAX_KERNEL_ID]; // that tells it from its namesakes in other programs
    char shape[MAX_SHAPE];  // its global and local sizes
    char file[NAME_MAX];    // once it is claimed
} Slot;

bool start_selection(const char *folder, const char *ledger_folder);
bool wants_kernel_named(const char *name);
uint64_t memory_limit(void);

// Counts a launch, and says if a claim may succeed. It is quick.
bool may_claim(const Slot *slot);
bool claim(Slot *slot);
// For a launch that the driver refused, so that a later one takes its place.
void give_back(const Slot *slot);

// Writes the file, or replaces it. If it cannot, it removes the file and tells the user.
bool save(const Slot *slot, const RecordingWriter *writer, const json_t *manifest);
// Tells the user, once for each kernel.
void note(const char *kernel, const char *format, ...) __attribute__((format(printf, 2, 3)));
