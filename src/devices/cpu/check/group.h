// A work-group of serial code as it runs.
#pragma once

#include "devices/cpu/check/serial.h"

enum { MAX_CALL_DEPTH = 24, MAX_LANES = 64, KEPT_PAGES = 32 };

typedef enum { FIBER_NEW, FIBER_READY, FIBER_AT_COLLECTIVE, FIBER_AT_BARRIER, FIBER_DONE } FiberState;

// The operands of __weft_host_collective. The result replaces `value`.
typedef struct {
    uint64_t collective, value, second, third;
    int64_t bits;
} Contribution;

typedef struct {
    WorkItem item;
    struct Group *group;
    FiberState state;
    void *stack_pointer;
    char *stack_top;
    Site *barrier;
    uint64_t released; // the time at which it last published its accesses through an atomic or a fence
    uint32_t wild_accesses;
    bool has_acquired;
    uint32_t depth;
    Contribution contribution;
    uint64_t positions[MAX_CALL_DEPTH];
} Fiber;

// The memory behind a pointer argument.
typedef struct {
    const char *start;
    uint64_t size; // UINT64_MAX if unknown
    bool is_written;
} Extent;

// What all the groups of a launch share.
typedef struct {
    const KernelLaunch *kernel;
    const Launch *launch;
    const CodeVariant *variant;
    size_t argument_bytes, local_bytes, stack_bytes; // the variables of local memory follow its arguments
    Extent *extents;                                 // for each argument; NULL unless the code is checked
    _Atomic cl_int status;
} SerialLaunch;

typedef struct Group {
    SerialLaunch *shared;
    Launch launch; // with this group's size
    Fiber *fibers, *running;
    uint32_t size, lanes;
    void *scheduler;
    char *local, *initialised;            // a byte of the second for each of the first
    struct Shadow *shadow;                // NULL unless the code is checked
    uintptr_t valid_pages[2][KEPT_PAGES]; // for reading, and for writing
} Group;

extern _Thread_local Group *running_group;

static inline Group *group_of(const WorkItem *item) { return ((const Fiber *)item)->group; }

// groups.c
void abandon_work_item(Group *group);

// collectives.c
// Completes the earliest collective at which lanes wait, and gives one of those lanes.
const Fiber *complete_collective(Fiber *lanes, uint32_t count, uint32_t sub_group_size);

// accesses.c
Extent *find_extents(const SerialLaunch *shared);

// races.c
typedef struct {
    const Site *site;
    uint64_t time : 48, item : 16;
} MemoryAccess;

struct Shadow *own_shadow(void);
// All accesses so far come before all later ones: those of the group, or only those of the sub-group that is running.
void order_group(struct Shadow *shadow);
void order_sub_group(struct Shadow *shadow);
void release_accesses(const Group *group);
// Records an access of the running work-item, and gives an earlier one that races with it, or one without a site.
MemoryAccess record_access(const Group *group, const Site *site, const char *address, uint64_t size,
                           const char *written);

// findings.c
typedef enum { FINDING_BOUNDS, FINDING_RACE, FINDING_UNINITIALISED, FINDING_BARRIER } FindingKind;

static inline bool is_reported(const Site *site, FindingKind kind) { return site->reported >> kind & 1; }

// Prints the first finding of each kind at a site. `memory` is empty for a barrier.
void report_finding(const Group *group, const Fiber *fiber, Site *site, FindingKind kind, const char *memory,
                    const char *format, ...) __attribute__((cold, format(printf, 6, 7)));
void report_checked_launch(void);

typedef struct {
    char text[200];
} Phrase;

Phrase name_item(const Group *group, const Fiber *fiber);
Phrase name_site(const Site *site);

// debugger.c
// The work-item that runs in a kernel which is being debugged, and its stack.
extern ItemIds weft_item;
extern uintptr_t weft_stack_top, weft_stack_bytes;
