// Each work-item of a group runs on a fiber until it ends or must wait. Sub-groups take turns between barriers, and the
// lanes of a sub-group between its collectives.
#include "arch/arch.h"
#include "core/errors.h"
#include "core/program/range.h"
#include "devices/cpu/check/group.h"
#include "devices/cpu/schedule/pool.h"
#include "os/fork.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    STACK_MARGIN = 64 << 10, // for reports and the host's signal handlers
    STACK_STAGGER = 576,     // keeps the tops of the stacks in different sets of the cache
    PREFETCH_DISTANCE = 3,   // in fibers, whose stacks together are too many for the first cache
    PREFETCHED_LINES = 6,
    SPACE_PRIVATE = 0,
    SPACE_GLOBAL = 1,
    SPACE_LOCAL = 3,
};

_Thread_local Group *running_group;

// Debugged code keeps its local variables where a debugger finds them, which leaves room for one group.
FORK_SAFE_LOCK(debugging, )

static void suspend(Group *group, FiberState state) {
    group->running->state = state;
    arch_switch_stack(&group->running->stack_pointer, group->scheduler);
}

void abandon_work_item(Group *group) { suspend(group, FIBER_DONE); }

static void run_work_item(void) {
    Group *group = running_group;
    ((ItemEntry *)group->shared->variant->entry)(&group->running->item);
    suspend(group, FIBER_DONE);
}

const WorkItem *__weft_host_item(void) { return &running_group->running->item; }

int __weft_host_address_space(uint64_t address) {
    const Group *group = running_group;
    if (address - (uintptr_t)group->local < group->shared->local_bytes) return SPACE_LOCAL;
    return (uintptr_t)group->running->stack_top - address < group->shared->stack_bytes ? SPACE_PRIVATE : SPACE_GLOBAL;
}

void __weft_host_barrier(const WorkItem *item, Site *site) {
    group_of(item)->running->barrier = site;
    suspend(group_of(item), FIBER_AT_BARRIER);
}

void __weft_host_enter(uint64_t position) {
    Fiber *fiber = running_group->running;
    if (fiber->depth < MAX_CALL_DEPTH) fiber->positions[fiber->depth] = position;
    fiber->depth++;
}

void __weft_host_leave(void) { running_group->running->depth--; }

uint64_t __weft_host_collective(uint64_t collective, uint64_t value, int64_t bits, uint64_t second, uint64_t third) {
    Fiber *fiber = running_group->running;
    fiber->contribution = (Contribution){collective, value, second, third, bits};
    suspend(running_group, FIBER_AT_COLLECTIVE);
    return fiber->contribution.value;
}

static void resume(Group *group, Fiber *fiber) {
    if (fiber->state == FIBER_NEW) fiber->stack_pointer = arch_prepare_stack(fiber->stack_top, run_work_item);
    if (!group->shadow) {
        weft_item = fiber->item.ids;
        weft_stack_top = (uintptr_t)fiber->stack_top;
        weft_stack_bytes = group->shared->stack_bytes;
    }
    if (fiber + PREFETCH_DISTANCE < group->fibers + group->size) {
        const Fiber *later = fiber + PREFETCH_DISTANCE;
        for (int line = 1; line <= PREFETCHED_LINES; line++)
            __builtin_prefetch(later->stack_top - line * CACHE_LINE_BYTES);
    }
    group->running = fiber;
    arch_switch_stack(&group->scheduler, fiber->stack_pointer);
}

static void run_sub_group(Group *group, Fiber *lanes, uint32_t count) {
    for (;;) {
        bool any_waits = false;
        for (Fiber *fiber = lanes; fiber < lanes + count; fiber++) {
            if (fiber->state <= FIBER_READY) resume(group, fiber);
            any_waits |= fiber->state == FIBER_AT_COLLECTIVE;
        }
        if (!any_waits) return;
        const Fiber *member = complete_collective(lanes, count, group->lanes);
        if (group->shadow && member->contribution.collective != COLLECTIVE_REJOIN) order_sub_group(group->shadow);
    }
}

static void report_divergence(const Group *group, const Fiber *waiting, const Fiber *other) {
    bool has_ended = other->state == FIBER_DONE;
    report_finding(group, waiting, waiting->barrier, FINDING_BARRIER, "", "waits at this barrier, but %s %s%s",
                   name_item(group, other).text, has_ended ? "has ended" : "waits at another, at ",
                   has_ended ? "" : name_site(other->barrier).text);
}

// Lets all waiting work-items go on, and says whether there were any.
static bool pass_barrier(Group *group) {
    Fiber *end = group->fibers + group->size, *first = group->fibers;
    while (first < end && first->state != FIBER_AT_BARRIER) first++;
    for (Fiber *fiber = group->fibers; first < end && fiber < end; fiber++) {
        bool waits = fiber->state == FIBER_AT_BARRIER;
        if (first->barrier && (!waits || fiber->barrier != first->barrier) &&
            !is_reported(first->barrier, FINDING_BARRIER))
            report_divergence(group, first, fiber);
        if (waits) fiber->state = FIBER_READY;
    }
    return first < end;
}

static void place_group(Group *group, uint64_t index, uint64_t id[3]) {
    Launch *launch = &group->launch;
    for (int d = 0; d < 3; index /= launch->group_count[d++]) {
        uint64_t size = launch->enqueued_local_size[d];
        id[d] = index % launch->group_count[d];
        launch->local_size[d] = MIN(size, launch->global_size[d] - id[d] * size);
    }
    group->size = volume(launch->local_size);
}

static void start_group(Group *group, uint64_t index) {
    const Launch *launch = &group->launch;
    ItemIds ids = {0};
    place_group(group, index, ids.group_id);
    for (Fiber *fiber = group->fibers; fiber < group->fibers + group->size; fiber++) {
        for (int d = 0; d < 3; d++)
            ids.global_id[d] =
                launch->global_offset[d] + ids.group_id[d] * launch->enqueued_local_size[d] + ids.local_id[d];
        fiber->item.ids = ids;
        fiber->state = FIBER_NEW;
        fiber->released = fiber->wild_accesses = fiber->depth = fiber->has_acquired = 0;
        for (int d = 0; d < 3 && ++ids.local_id[d] == launch->local_size[d]; d++) ids.local_id[d] = 0;
    }
    if (group->shadow) memset(group->initialised, 0, group->shared->local_bytes);
}

static void run_group(Group *group) {
    do {
        if (group->shadow) order_group(group->shadow);
        for (uint32_t first = 0; first < group->size; first += group->lanes)
            run_sub_group(group, group->fibers + first, MIN(group->lanes, group->size - first));
    } while (pass_barrier(group));
}

static uint64_t fiber_count(const SerialLaunch *shared) { return volume(shared->launch->enqueued_local_size); }

// Work-items that never wait can share a stack.
static uint64_t stack_count(const SerialLaunch *shared) {
    return shared->variant->info.linear ? fiber_count(shared) : 1;
}

// A thread's memory holds local memory, which bytes of that are initialised, the fibers and their stacks.
static size_t stacks_offset(const SerialLaunch *shared) {
    return ROUND_UP(2 * shared->local_bytes + fiber_count(shared) * sizeof(Fiber), CACHE_LINE_BYTES);
}

static void run_groups(void *data, uint64_t begin, uint64_t end, char *memory) {
    SerialLaunch *shared = data;
    const KernelLaunch *launch = shared->kernel;
    Group group = {.shared = shared,
                   .launch = *shared->launch,
                   .fibers = (Fiber *)(memory + 2 * shared->local_bytes),
                   .lanes = launch->code->info->sub_group_size,
                   .local = memory,
                   .initialised = memory + shared->local_bytes};
    if (shared->extents && !(group.shadow = own_shadow())) {
        shared->status = OUT_OF_MEMORY();
        return;
    }
    for (uint64_t i = 0, stacks = stack_count(shared); i < fiber_count(shared); i++) {
        group.fibers[i].group = &group;
        group.fibers[i].stack_top = memory + stacks_offset(shared) + (MIN(i + 1, stacks)) * shared->stack_bytes;
        group.fibers[i].item = (WorkItem){.linear_id = i,
                                          .launch = &group.launch,
                                          .args = launch->facts.block,
                                          .local = memory,
                                          .scratch = memory + shared->argument_bytes};
    }
    running_group = &group;
    for (uint64_t index = begin; index < end; index++) {
        start_group(&group, index);
        run_group(&group);
    }
    running_group = NULL;
}

static void run_all_groups(void *data, uint64_t begin, uint64_t end, char *memory) {
    (void)begin, (void)end;
    const SerialLaunch *shared = data;
    debugging_take();
    run_groups(data, 0, volume(shared->launch->group_count), memory);
    weft_stack_bytes = 0;
    debugging_give();
}

cl_int serial_run(const KernelLaunch *kernel, const Execution *execution, const Launch *launch,
                  const CodeVariant *variant) {
    bool is_checked = variant->code->module->serial_mode == CHECK_ACCESSES;
    SerialLaunch shared = {.kernel = kernel, .launch = launch, .variant = variant};
    shared.argument_bytes = ROUND_UP(launch->local_bytes, MAX_ARGUMENT_ALIGNMENT);
    shared.local_bytes = ROUND_UP(shared.argument_bytes + variant->info.scratch_fixed, MAX_ARGUMENT_ALIGNMENT);
    shared.stack_bytes = ROUND_UP(variant->info.stack_bytes + STACK_MARGIN, WORKER_MEMORY_ALIGNMENT) + STACK_STAGGER;
    if (is_checked && !(shared.extents = find_extents(&shared))) return OUT_OF_MEMORY();
    if (is_checked) report_checked_launch();
    ParallelLoop loop = {.run = is_checked ? run_groups : run_all_groups,
                         .data = &shared,
                         .count = is_checked ? volume(launch->group_count) : 1,
                         .cost_ns = COST_UNKNOWN,
                         .waits = true,
                         .memory_bytes = stacks_offset(&shared) + stack_count(&shared) * shared.stack_bytes};
    cl_int status = pool_run(execution, &loop);
    free(shared.extents);
    return status ? status : shared.status;
}
