#include "runtime/launch.h"

#include "runtime/event.h"
#include "runtime/log.h"
#include "runtime/pool.h"
#include "runtime/program.h"
#include "runtime/range.h"
#include "runtime/tuner.h"

#include <stdio.h>
#include <string.h>

enum {
    // A launch that is expected to be too short to share runs a few cells first, in case the expectation is wrong.
    SHORT_NS = 2 * POOL_MIN_SHARE_NS,
    SHORT_PROBE_SHARE = 8,
    // So does the first launch of a variant, if it has cells to spare, to learn whether tier 2 could come in time.
    FIRST_PROBE_SHARE = 16,
    SLAB_CELLS_PER_UNIT = 4,
    // These two are times on the clock, for all compute units together.
    LONG_NS = 20000000,
    SLAB_NS = 4000000,
    GROUP_MEMORY_BYTES_PER_ITEM = 8,
};

// One part of a launch. It runs in slabs of cells, usually one, between which it may change to better code.
typedef struct {
    KernelRun *run;
    Launch launch;
    Grid grid;
    Choice choice;
    unsigned unit_count;
    float items_per_cell;
    size_t local_bytes;
    uint64_t next_cell;
    uint64_t spent_ns, spent_cells; // by the present choice
    bool is_observed;               // the tuner has heard of the present choice
} Part;

static size_t align_to(size_t size, size_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

static void run_cells(void *data, uint64_t begin, uint64_t end, char *memory) {
    const Part *part = data;
    KernelEntry *entry = part->choice.variant->entry;
    for (uint64_t cell = part->next_cell + begin; cell < part->next_cell + end;) {
        WorkBox box = grid_take_box(&part->grid, &cell, part->next_cell + end);
        entry(&part->launch, part->run->launch->facts.block, &box, memory, memory + part->local_bytes);
    }
}

static uint64_t cost_of(const CodeVariant *variant, float items) {
    float rate = atomic_load_explicit(&variant->ns_per_item, memory_order_relaxed);
    return rate > 0 && rate * items < 0x1p62f ? (uint64_t)(rate * items) : COST_UNKNOWN;
}

static cl_int run_slab(Part *part, uint64_t cells) {
    CodeVariant *variant = part->choice.variant;
    uint64_t spent_ns = 0;
    ParallelLoop loop = {.run = run_cells,
                         .data = part,
                         .count = cells,
                         .cost_ns = cost_of(variant, cells * part->items_per_cell),
                         .memory_bytes = part->local_bytes + scratch_bytes(&variant->info, &part->launch),
                         .stack_bytes = variant->info.stack_bytes,
                         .spent_ns = &spent_ns};
    cl_int status = pool_run(part->run->execution, &loop);
    if (status) return status;
    part->next_cell += cells;
    part->spent_cells += cells;
    part->spent_ns += spent_ns;
    return CL_SUCCESS;
}

// The edges of a range are too thin to tell the rate of its bulk.
static void note_rate(const Part *part, bool is_edge) {
    _Atomic float *rate = &part->choice.variant->ns_per_item;
    if (is_edge && atomic_load_explicit(rate, memory_order_relaxed) > 0) return;
    atomic_store_explicit(rate, (part->spent_ns + 1) / (part->spent_cells * part->items_per_cell),
                          memory_order_relaxed);
}

static void observe(Part *part, uint64_t ns) {
    const KernelLaunch *launch = part->run->launch;
    if (!part->is_observed) tuner_observe(launch->code, &launch->facts, &part->choice, ns);
    part->is_observed = true;
}

static uint64_t plan_slab(Part *part, uint64_t cells) {
    const CodeVariant *variant = part->choice.variant;
    uint64_t cost = cost_of(variant, cells * part->items_per_cell), units = part->unit_count;
    uint64_t fewest = SLAB_CELLS_PER_UNIT * units;
    if (cost < SHORT_NS)
        return !part->next_cell && units > 1 && cells >= SHORT_PROBE_SHARE / 2
                   ? (cells + SHORT_PROBE_SHARE - 1) / SHORT_PROBE_SHARE
                   : cells;
    if (variant->assumed.key.tier == 2 || part->choice.rival || cells < 4 * fewest) return cells;
    uint64_t slab = cells / FIRST_PROBE_SHARE;
    if (cost != COST_UNKNOWN) {
        if (cost / units > LONG_NS) observe(part, cost);
        if (cost / units < 2 * SLAB_NS || !tuner_is_compiling(variant->code)) return cells;
        slab = cells / (cost / units / SLAB_NS);
    }
    return slab > fewest ? slab : fewest;
}

static void take_better_code(Part *part) {
    const KernelLaunch *launch = part->run->launch;
    Choice choice = part->choice;
    variants_improve(launch->code, &launch->facts, &choice);
    if (choice.variant == part->choice.variant || !grid_suits(&part->grid, &part->launch, &choice.variant->info))
        return;
    part->choice = choice;
    part->spent_ns = part->spent_cells = 0;
    part->is_observed = false;
}

static cl_int run_part(Part *part, const WorkBox *items, bool is_edge) {
    float item_count = 1;
    for (int d = 0; d < 3; d++) item_count *= items->end[d] - items->begin[d];
    part->grid = grid_over(items, &part->launch, &part->choice.variant->info, part->unit_count);
    uint64_t cells = volume(part->grid.count);
    part->items_per_cell = item_count / cells;
    part->next_cell = part->spent_ns = part->spent_cells = 0;
    while (part->next_cell < cells) {
        if (part->spent_ns > SHORT_NS) take_better_code(part);
        cl_int status = run_slab(part, plan_slab(part, cells - part->next_cell));
        if (status) return status;
        note_rate(part, is_edge);
    }
    observe(part, part->spent_ns);
    return CL_SUCCESS;
}

static cl_int choose_code(const KernelLaunch *launch, Choice *choice) {
    Bytes log = {0};
    if (variants_choose(launch->code, &launch->facts, choice, &log)) return CL_SUCCESS;
    const char *text = log.data ? log.data : "";
    program_add_to_log(launch->program, launch->code->module, text);
    context_report(launch->program->context, text);
    cl_int status = FAIL(CL_OUT_OF_RESOURCES, "%s could not be compiled: %s", launch->code->info->name, text);
    bytes_free(&log);
    return status;
}

cl_int launch_choose_code(KernelLaunch *launch) { return choose_code(launch, &launch->choice); }

static size_t local_memory_bytes(const KernelLaunch *launch) {
    size_t group_memory = GROUP_MEMORY_BYTES_PER_ITEM * volume(launch->launch.enqueued_local_size);
    size_t variables = align_to(launch->launch.local_bytes, MAX_ARGUMENT_ALIGNMENT) + launch->code->info->local_bytes;
    return align_to(variables + group_memory, WORKER_MEMORY_ALIGNMENT) + WORKER_MEMORY_ALIGNMENT;
}

static cl_int run_launch(void *data, const Execution *execution) {
    const KernelLaunch *launch = data;
    KernelRun run = {.launch = launch, .execution = execution};
    Part part = {.run = &run,
                 .launch = launch->launch,
                 .choice = launch->choice,
                 .unit_count = execution->queue->device->unit_count,
                 .local_bytes = local_memory_bytes(launch)};
    part.launch.host = &run;
    cl_int status = part.choice.variant ? CL_SUCCESS : choose_code(launch, &part.choice);
    if (!status) variants_improve(launch->code, &launch->facts, &part.choice);
    unsigned part_count = launch->facts.key.assumptions & ASSUME_UNIFORM_GROUPS ? 1 : RANGE_PARTS;
    for (unsigned i = 0; i < part_count && !status; i++) {
        WorkBox items;
        if (range_part(&part.launch, i, &items)) status = run_part(&part, &items, i);
    }
    if (run.has_printed) fflush(stdout);
    if (run.finished) {
        event_set_user_status(run.finished, status);
        object_release(run.finished);
    }
    return status;
}

// A kept copy is the record, the argument block, the objects and the literal.
typedef struct {
    size_t block, objects, literal, size;
} Layout;

static uint32_t object_count(const KernelLaunch *launch) { return launch->objects ? launch->code->info->arg_count : 0; }

static Layout layout_of(const KernelLaunch *launch) {
    Layout layout = {.block = align_to(sizeof *launch, MAX_ARGUMENT_ALIGNMENT)};
    layout.objects = layout.block + argument_block_bytes(launch->code->info);
    layout.literal = layout.objects + object_count(launch) * sizeof(void *);
    if (launch->literal.size) layout.literal = align_to(layout.literal, MAX_ARGUMENT_ALIGNMENT);
    layout.size = layout.literal + launch->literal.size;
    return layout;
}

static void keep_launch(void *copy, const void *original) {
    const KernelLaunch *launch = original;
    KernelLaunch *kept = memcpy(copy, launch, sizeof *launch);
    Layout layout = layout_of(launch);
    char *block = memcpy((char *)copy + layout.block, launch->facts.block, layout.objects - layout.block);
    void **objects = (void **)((char *)copy + layout.objects);
    kept->facts.block = block;
    if (launch->objects) kept->objects = objects;
    for (uint32_t i = 0; i < object_count(launch); i++)
        objects[i] = launch->objects[i] ? object_hold(launch->objects[i]) : NULL;
    if (launch->literal.size) {
        kept->literal.data = memcpy((char *)copy + layout.literal, launch->literal.data, launch->literal.size);
        memcpy(block + launch->code->info->args[0].offset, &kept->literal.data, sizeof(char *));
    }
    object_hold(launch->program);
    module_retain(launch->code->module);
}

static void drop_launch(void *copy) {
    const KernelLaunch *launch = copy;
    for (uint32_t i = 0; i < object_count(launch); i++)
        if (launch->objects[i]) object_unhold(launch->objects[i]);
    module_release(launch->code->module);
    object_unhold(launch->program);
}

Command launch_command(KernelLaunch *launch, bool may_wait) {
    static const CommandOps ops = {run_launch, keep_launch, drop_launch};
    const KernelCode *code = launch->code;
    uint64_t items = volume(launch->launch.global_size);
    if (!items) return (Command){.type = CL_COMMAND_NDRANGE_KERNEL};
    // A kernel that prints may wait for the host too, if the host is what reads its output.
    bool has_cost = launch->choice.variant && !may_wait && !code->info->calls_host;
    return (Command){.type = CL_COMMAND_NDRANGE_KERNEL,
                     .ops = &ops,
                     .data = launch,
                     .size = layout_of(launch).size,
                     .cost_ns = has_cost ? cost_of(launch->choice.variant, items) : COST_UNKNOWN,
                     .may_linger = code->info->calls_host};
}
