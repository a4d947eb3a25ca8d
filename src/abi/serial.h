// Serial code runs one work-item for each call of its entry point. The runtime gives each work-item a stack of its own,
// and changes to another where they wait for each other. Checking and debugging both use it.
//
// Of its CodeInfo, `linear` says whether work-items ever wait, and `scratch_fixed` is the size of its local variables.
#pragma once

#include "abi/launch.h"

// What `weft check` and `weft debug` tell the runtime. The first is 1, and the others are paths.
#define CHECK_VARIABLE "WEFT_CHECK"
#define FINDINGS_VARIABLE "WEFT_CHECK_FINDINGS"
#define DEBUG_VARIABLE "WEFT_DEBUG_SOURCES"

// A record in the file of findings is these strings, each followed by a NUL. With an empty kind it marks a process
// that has launched a kernel.
enum { FIELD_KIND, FIELD_KERNEL, FIELD_FILE, FIELD_LINE, FIELD_ITEM, FIELD_MEMORY, FIELD_MESSAGE, FIELD_COUNT };

typedef struct {
    uint64_t global_id[3], local_id[3], group_id[3];
} ItemIds;

typedef struct {
    ItemIds ids;
    uint64_t linear_id;
    const Launch *launch;
    const char *args;
    char *local, *scratch;
} WorkItem;

typedef void ItemEntry(const WorkItem *item);

enum {
    SITE_WRITES = 1 << 0,
    SITE_UPDATES = 1 << 1,        // what it writes depends on what it reads
    SITE_PASSES_THROUGH = 1 << 2, // it reads a vector only to write a part of it
    SITE_ATOMIC = 1 << 3,
    SITE_SYNCHRONISES = 1 << 4,
};

// An access or a barrier in the source.
typedef struct {
    const char *file;
    uint64_t line, flags;
    _Atomic uint64_t reported; // the runtime's own
} Site;

typedef enum {
    ORIGIN_UNKNOWN, // the pointer was loaded, or made from an integer
    ORIGIN_BUFFER,
    ORIGIN_LOCAL_ARGUMENT,
    ORIGIN_LOCAL,
    ORIGIN_PRIVATE,
    ORIGIN_CONSTANT,
    ORIGIN_GLOBAL,
} OriginKind;

// What a pointer is derived from: an argument, whose index is `bytes_or_index`, or a variable.
typedef struct {
    const char *name;
    uint64_t kind, bytes_or_index;
} Origin;

typedef enum {
    COLLECTIVE_REJOIN, // lanes wait at the end of a loop's body for those still in it
    COLLECTIVE_BALLOT,
    COLLECTIVE_SHUFFLE,
    COLLECTIVE_REDUCE,
    COLLECTIVE_SCAN_INCLUSIVE,
    COLLECTIVE_SCAN_EXCLUSIVE,
} Collective;

// NOLINTBEGIN(bugprone-reserved-identifier): kernels cannot define these names
const WorkItem *__weft_host_item(void);
int __weft_host_address_space(uint64_t address);
void __weft_host_barrier(const WorkItem *item, Site *site); // NULL unless the code is checked

// These surround each call that may lead to a collective. Of a sub-group's waiting lanes, those whose positions come
// first take part in the next one.
void __weft_host_enter(uint64_t position);
void __weft_host_leave(void);
// The operands are those of the primitive. `bits` is the width of `value`, negated for floating point.
uint64_t __weft_host_collective(uint64_t collective, uint64_t value, int64_t bits, uint64_t second, uint64_t third);

// Whether the access may happen. `base` is where its origin starts; `written` is what it would store, or NULL.
int __weft_host_check(const WorkItem *item, Site *site, const Origin *origin, const char *base, const char *address,
                      uint64_t size, const char *written);
void __weft_host_fence(void);
// NOLINTEND(bugprone-reserved-identifier)
