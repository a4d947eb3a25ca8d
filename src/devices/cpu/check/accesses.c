// Decides whether each access of checked code may happen, and what is wrong with it.
#include "core/errors.h"
#include "core/memory/memory.h"
#include "core/memory/shared_memory.h"
#include "devices/cpu/check/group.h"
#include "os/pages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A loop that searches past the end of its array would otherwise read zeros for ever.
enum { MAX_WILD_ACCESSES = 1 << 20 };

// What an access is held against.
typedef struct {
    Origin origin;
    Extent extent;
} AccessedObject;

static bool holds(const Extent *extent, const char *address, uint64_t size) {
    return size <= extent->size && (uintptr_t)address - (uintptr_t)extent->start <= extent->size - size;
}

static bool is_buffer_argument(const ArgInfo *arg) { return arg->kind == ARG_GLOBAL || arg->kind == ARG_CONSTANT; }

static Extent shared_extent(const char *pointer) {
    SharedAllocation allocation;
    if (shared_find(pointer, &allocation)) return (Extent){allocation.base, allocation.size, true};
    return (Extent){pointer, UINT64_MAX, true};
}

static Extent argument_extent(const KernelLaunch *launch, uint32_t index) {
    const ArgInfo *arg = &launch->code->info->args[index];
    cl_mem memory = launch->objects ? launch->objects[index] : NULL;
    const char *pointer = NULL;
    if (is_buffer_argument(arg)) memcpy(&pointer, launch->facts.block + arg->offset, sizeof pointer);
    if (!pointer) return (Extent){0};
    if (launch->literal.size) return (Extent){pointer, launch->literal.size, true};
    // A buffer that lies in shared memory gives a pointer to all of that allocation.
    Extent extent = shared_extent(pointer);
    return memory && extent.size == UINT64_MAX ? (Extent){pointer, memory->size, true} : extent;
}

// Reads of memory that no argument writes cannot race, so they need no record.
Extent *find_extents(const SerialLaunch *shared) {
    const KernelLaunch *launch = shared->kernel;
    uint32_t count = launch->code->info->arg_count;
    Extent *extents = calloc(count + 1, sizeof *extents);
    for (uint32_t i = 0; extents && i < count; i++) {
        extents[i] = argument_extent(launch, i);
        extents[i].is_written =
            i >= 64 || (shared->variant->info.written_args | launch->facts.overlapping_args) >> i & 1;
    }
    return extents;
}

static Extent extent_of(const Group *group, const Origin *origin, const char *base) {
    uint64_t index = origin->bytes_or_index;
    if (origin->kind == ORIGIN_BUFFER) return group->shared->extents[index];
    if (origin->kind == ORIGIN_UNKNOWN) return (Extent){base, UINT64_MAX, true};
    if (origin->kind != ORIGIN_LOCAL_ARGUMENT)
        return (Extent){base, origin->bytes_or_index, origin->kind == ORIGIN_LOCAL || origin->kind == ORIGIN_GLOBAL};
    LocalArgument local;
    const ArgInfo *arg = &group->shared->variant->code->info->args[index];
    memcpy(&local, group->running->item.args + arg->offset, sizeof local);
    return (Extent){base, local.size, true};
}

static bool find_target(const Group *group, const char *address, AccessedObject *target) {
    const SerialLaunch *shared = group->shared;
    const KernelInfo *info = shared->variant->code->info;
    const AccessedObject own[] = {
        {{"", ORIGIN_LOCAL, 0}, {group->local, shared->local_bytes, true}},
        {{"", ORIGIN_PRIVATE, 0}, {group->running->stack_top - shared->stack_bytes, shared->stack_bytes, false}}};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        *target = own[i];
        if (holds(&target->extent, address, 1)) return true;
    }
    for (uint32_t i = 0; i < info->arg_count; i++) {
        *target = (AccessedObject){{info->args[i].name, ORIGIN_BUFFER, i}, shared->extents[i]};
        if (target->extent.size != UINT64_MAX && holds(&target->extent, address, 1)) return true;
    }
    *target = (AccessedObject){{"", ORIGIN_UNKNOWN, 0}, shared_extent(address)};
    return target->extent.size != UINT64_MAX;
}

// Asking the system is slow, so each answer is kept for a while.
static bool is_accessible(Group *group, const char *address, uint64_t size, bool writes) {
    uintptr_t page_bytes = os_page_bytes();
    uintptr_t page = (uintptr_t)address / page_bytes, *known = &group->valid_pages[writes][page % KEPT_PAGES];
    if (page && *known == page && (uintptr_t)address % page_bytes + size <= page_bytes) return true;
    if (!os_can_access(address, size, writes)) return false;
    *known = page;
    return true;
}

// A pointer of unknown origin may reach any known object, and if it starts in none, any memory that the process has.
__attribute__((noinline)) static AccessedObject guess_target(Group *group, const Site *site, const char *base,
                                                             const char *address, uint64_t size) {
    AccessedObject target;
    if (find_target(group, address, &target) || find_target(group, base, &target)) return target;
    bool is_there = is_accessible(group, address, size, site->flags & SITE_WRITES);
    return (AccessedObject){{"", ORIGIN_UNKNOWN, 0}, {is_there ? address : NULL, is_there ? size : 0, true}};
}

static Phrase name_memory(const Origin *origin) {
    static const char *const kinds[] = {[ORIGIN_UNKNOWN] = "shared",       [ORIGIN_BUFFER] = "buffer",
                                        [ORIGIN_LOCAL_ARGUMENT] = "local", [ORIGIN_LOCAL] = "local",
                                        [ORIGIN_PRIVATE] = "private",      [ORIGIN_CONSTANT] = "constant",
                                        [ORIGIN_GLOBAL] = "global"};
    Phrase phrase;
    const char *kind = kinds[origin->kind];
    if (*origin->name)
        snprintf(phrase.text, sizeof phrase.text, "%s '%s'", kind, origin->name);
    else if (origin->kind == ORIGIN_BUFFER || origin->kind == ORIGIN_LOCAL_ARGUMENT)
        snprintf(phrase.text, sizeof phrase.text, "%s argument %" PRIu64, kind, origin->bytes_or_index);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s memory", kind);
    return phrase;
}

static const char *verb(const Site *site) { return site->flags & SITE_WRITES ? "writes" : "reads"; }

__attribute__((cold, noinline)) static void report_access(const Group *group, Site *site, FindingKind kind,
                                                          const AccessedObject *target, const char *address,
                                                          uint64_t size, MemoryAccess rival) {
    Phrase memory = name_memory(&target->origin);
    Bytes text = {0};
    bytes_printf(&text, "%s %" PRIu64 " byte%s at ", verb(site), size, size == 1 ? "" : "s");
    if (!target->extent.start && target->origin.kind == ORIGIN_UNKNOWN) {
        bytes_printf(&text, "address 0x%" PRIxPTR ", which is not valid", (uintptr_t)address);
        *memory.text = 0;
    } else {
        bytes_printf(&text, "offset %" PRIdPTR " of %s", (uintptr_t)address - (uintptr_t)target->extent.start,
                     memory.text);
        if (!target->extent.start)
            bytes_printf(&text, ", which is null");
        else if (kind == FINDING_BOUNDS)
            bytes_printf(&text, ", which has %" PRIu64 " bytes", target->extent.size);
    }
    if (kind == FINDING_UNINITIALISED) bytes_printf(&text, ", which its group has not written");
    if (kind == FINDING_RACE)
        bytes_printf(&text, ", which %s %s at %s with no barrier between",
                     name_item(group, &group->fibers[rival.item]).text, verb(rival.site), name_site(rival.site).text);
    report_finding(group, group->running, site, kind, memory.text, "%s", text.data ? text.data : "");
    bytes_free(&text);
}

__attribute__((cold, noinline)) static void refuse_access(Group *group, Site *site, const AccessedObject *target,
                                                          const char *address, uint64_t size) {
    if (!is_reported(site, FINDING_BOUNDS))
        report_access(group, site, FINDING_BOUNDS, target, address, size, (MemoryAccess){0});
    if (!group->shared->status)
        group->shared->status =
            FAIL(CL_OUT_OF_RESOURCES, "%s made an access out of bounds", group->shared->variant->code->info->name);
    if (++group->running->wild_accesses > MAX_WILD_ACCESSES) abandon_work_item(group);
}

// A copy may carry padding along, so a read is wrong only if it gets nothing that was written.
static bool reads_uninitialised(const Group *group, const Site *site, const char *address, uint64_t size) {
    size_t offset = (uintptr_t)address - (uintptr_t)group->local;
    if (offset >= group->shared->local_bytes) return false;
    char *marks = group->initialised + offset;
    bool reads = !(site->flags & (SITE_WRITES | SITE_PASSES_THROUGH)) || (site->flags & SITE_UPDATES);
    bool is_wrong = reads && !*marks && !memchr(marks, 1, size);
    if (!(site->flags & SITE_WRITES)) return is_wrong;
    // The usual size needs no call.
    size == sizeof(int) ? memset(marks, 1, sizeof(int)) : memset(marks, 1, size);
    return is_wrong;
}

static int approve(Group *group, Site *site, const AccessedObject *target, const char *address, uint64_t size,
                   const char *written) {
    if (!holds(&target->extent, address, size)) {
        refuse_access(group, site, target, address, size);
        return false;
    }
    if (!target->extent.is_written) return true;
    if (site->flags & SITE_SYNCHRONISES) release_accesses(group);
    MemoryAccess rival = record_access(group, site, address, size, written);
    if (rival.site && !is_reported(site, FINDING_RACE))
        report_access(group, site, FINDING_RACE, target, address, size, rival);
    if (reads_uninitialised(group, site, address, size) && !is_reported(site, FINDING_UNINITIALISED))
        report_access(group, site, FINDING_UNINITIALISED, target, address, size, rival);
    return true;
}

int __weft_host_check(const WorkItem *item, Site *site, const Origin *origin, const char *base, const char *address,
                      uint64_t size, const char *written) {
    Group *group = group_of(item);
    if (!origin || !size) return true;
    Extent extent = extent_of(group, origin, base);
    if (!extent.is_written && extent.size != UINT64_MAX && holds(&extent, address, size)) return true;
    AccessedObject target =
        extent.size == UINT64_MAX ? guess_target(group, site, base, address, size) : (AccessedObject){*origin, extent};
    return approve(group, site, &target, address, size, written);
}
