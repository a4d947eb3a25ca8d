#include "runtime/range.h"

#include "runtime/log.h"

#include <inttypes.h>

enum { NARROW_GROUP = 16, WIDE_GROUP = 64, LARGEST_CHOSEN_GROUP = 256, GROUPS_PER_UNIT = 4, CELLS_PER_UNIT = 16 };

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

// The largest divisor of `size` up to `limit` that is a multiple of `step`, which divides both.
static uint64_t largest_divisor(uint64_t size, uint64_t limit, uint64_t step) {
    if (size <= limit) return size;
    while (size % limit) limit -= step;
    return limit;
}

// Groups are uniform, as wide as whole vectors if they can be, and many enough to share out.
static void choose_local_size(const uint64_t global[3], unsigned unit_count, uint64_t local[3]) {
    uint64_t limit = LARGEST_CHOSEN_GROUP;
    while (limit > NARROW_GROUP && volume(global) < limit * unit_count * (limit > WIDE_GROUP ? GROUPS_PER_UNIT : 1))
        limit /= 4;
    uint64_t step = global[0] % WIDE_GROUP == 0 ? WIDE_GROUP : global[0] % NARROW_GROUP == 0 ? NARROW_GROUP : 1;
    local[0] = largest_divisor(global[0], limit, smaller(step, limit));
    // A large prime factor makes a better group than the few work-items that are left beside it.
    uint64_t rest = global[0] / local[0];
    if (local[0] < NARROW_GROUP && rest > LARGEST_CHOSEN_GROUP && rest <= MAX_GROUP_SIZE &&
        volume(global) / rest * NARROW_GROUP >= unit_count * local[0])
        local[0] = rest;
    local[1] = local[2] = 1;
    for (int d = 1; d < 3 && 2 * volume(local) <= smaller(limit, WIDE_GROUP); d++)
        local[d] = largest_divisor(global[d], smaller(limit, WIDE_GROUP) / volume(local), 1);
}

static cl_int check_local_size(const Launch *launch, const KernelInfo *kernel) {
    const uint64_t *local = launch->local_size;
    const uint32_t *required = kernel->required_group_size;
    for (int d = 0; d < 3; d++) {
        if (required[0] && local[d] != required[d])
            return FAIL(CL_INVALID_WORK_GROUP_SIZE, "%s requires groups of %ux%ux%u", kernel->name, required[0],
                        required[1], required[2]);
        if (!local[d]) return FAIL(CL_INVALID_WORK_GROUP_SIZE, "local size %d is 0", d);
        if (local[d] > MAX_GROUP_SIZE)
            return FAIL(CL_INVALID_WORK_ITEM_SIZE, "local size %d is over %d", d, MAX_GROUP_SIZE);
    }
    if (volume(local) > MAX_GROUP_SIZE)
        return FAIL(CL_INVALID_WORK_GROUP_SIZE, "a group of %" PRIu64 " is over %d", volume(local), MAX_GROUP_SIZE);
    for (int d = 0; d < 3 && kernel->needs_uniform_groups; d++)
        if (launch->global_size[d] % local[d])
            return FAIL(CL_INVALID_WORK_GROUP_SIZE, "local size %" PRIu64 " does not divide global size %" PRIu64,
                        local[d], launch->global_size[d]);
    return CL_SUCCESS;
}

cl_int range_resolve(const DeviceRange *range, const KernelInfo *kernel, unsigned unit_count, Launch *launch) {
    uint64_t items = 1;
    launch->work_dim = range->work_dim;
    for (uint32_t d = 0; d < 3; d++) {
        bool is_used = d < range->work_dim;
        launch->global_offset[d] = is_used ? range->offset[d] : 0;
        launch->global_size[d] = is_used ? range->global_size[d] : 1;
        launch->local_size[d] = range->local_size[0] ? range->local_size[d] : kernel->required_group_size[d];
        if (!is_used || (!range->local_size[0] && !launch->local_size[d])) launch->local_size[d] = 1;
        if (launch->global_size[d] > UINT64_MAX - launch->global_offset[d])
            return FAIL(CL_INVALID_GLOBAL_OFFSET, "offset plus size overflows in dimension %u", d);
        if (__builtin_mul_overflow(items, launch->global_size[d], &items))
            return FAIL(CL_INVALID_GLOBAL_WORK_SIZE, "there are 2^64 work-items or more");
    }
    if (range->local_size[0] || kernel->required_group_size[0]) {
        cl_int status = check_local_size(launch, kernel);
        if (status) return status;
    } else if (items) {
        choose_local_size(launch->global_size, unit_count, launch->local_size);
    }
    for (int d = 0; d < 3; d++) {
        launch->enqueued_local_size[d] = launch->local_size[d];
        launch->group_count[d] = divide_up(launch->global_size[d], launch->local_size[d]);
    }
    return CL_SUCCESS;
}

void range_facts(const Launch *launch, unsigned unit_count, VariantKey *facts) {
    *facts = (VariantKey){.assumptions = ASSUME_SMALL_IDS | ASSUME_ZERO_OFFSET | ASSUME_UNIFORM_GROUPS,
                          .units = unit_count > 1 ? 2u << (31 - __builtin_clz(unit_count - 1)) : 1,
                          .work_dim = launch->work_dim};
    for (int d = 0; d < 3; d++) {
        uint64_t size = launch->global_size[d];
        if (launch->global_offset[d] + size > SMALL_ID_LIMIT) facts->assumptions &= ~ASSUME_SMALL_IDS;
        if (launch->global_offset[d]) facts->assumptions &= ~ASSUME_ZERO_OFFSET;
        if (launch->group_count[d] * launch->local_size[d] != size) facts->assumptions &= ~ASSUME_UNIFORM_GROUPS;
        if (size <= UINT32_MAX) facts->global_size[d] = size;
    }
    for (int d = 0; d < 3 && (facts->assumptions & ASSUME_UNIFORM_GROUPS); d++)
        facts->local_size[d] = launch->local_size[d];
}

bool range_part(Launch *launch, unsigned part, WorkBox *items) {
    for (int d = 0; d < 3; d++) {
        uint64_t size = launch->global_size[d], local = launch->enqueued_local_size[d];
        uint64_t rest = launch->group_count[d] * local == size ? 0 : size % local;
        bool is_edge = part >> d & 1;
        launch->local_size[d] = is_edge ? rest : local;
        items->begin[d] = is_edge ? size - rest : 0;
        items->end[d] = is_edge ? size : size - rest;
        if (items->begin[d] == items->end[d]) return false;
    }
    return true;
}

static uint64_t least_common_multiple(uint64_t a, uint64_t b) {
    uint64_t divisor = a;
    for (uint64_t other = b; other;) {
        uint64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    return a / divisor * b;
}

static uint64_t box_step(const Launch *launch, const CodeInfo *code, int d) {
    return code->merges_groups ? code->tile[d] : launch->enqueued_local_size[d];
}

static void set_cell(Grid *grid, int d, uint64_t size) {
    uint64_t extent = grid->items.end[d] - grid->items.begin[d];
    grid->cell[d] = smaller(size, extent);
    grid->count[d] = extent > size ? divide_up(extent, size) : 1;
}

Grid grid_over(const WorkBox *items, const Launch *launch, const CodeInfo *code, unsigned unit_count) {
    Grid grid = {.items = *items};
    const uint64_t *local = launch->local_size;
    if (!code->merges_groups && !code->linear) {
        for (int d = 0; d < 3; d++) set_cell(&grid, d, least_common_multiple(local[d], code->tile[d]));
        if (volume(grid.count) >= (uint64_t)CELLS_PER_UNIT * unit_count) return grid;
    }
    for (int d = 0; d < 3; d++) set_cell(&grid, d, code->merges_groups ? code->tile[d] : local[d]);
    return grid;
}

Grid grid_take_slab(Grid *grid, uint64_t cells, const Launch *launch, const CodeInfo *next_code) {
    Grid slab = *grid;
    int d = grid->count[2] > 1 ? 2 : grid->count[1] > 1;
    uint64_t all = volume(grid->count), layers = cells < all ? divide_up(cells, all / grid->count[d]) : grid->count[d];
    uint64_t begin = grid->items.begin[d], cell = grid->cell[d];
    if (next_code && grid->count[d] > 1) {
        uint64_t step = least_common_multiple(cell, box_step(launch, next_code, d));
        if (begin % step) layers = (step - begin % step) / cell;
    }
    slab.count[d] = smaller(layers, grid->count[d]);
    grid->count[d] -= slab.count[d];
    if (grid->count[d]) grid->items.begin[d] = slab.items.end[d] = begin + slab.count[d] * cell;
    return slab;
}

bool box_suits(const WorkBox *items, const Launch *launch, const CodeInfo *code) {
    for (int d = 0; d < 3; d++)
        if (items->begin[d] % box_step(launch, code, d)) return false;
    return true;
}

WorkBox grid_take_box(const Grid *grid, uint64_t *begin, uint64_t end) {
    WorkBox box = grid->items;
    uint64_t index = *begin, left = end - *begin, layer = 1, taken = 0;
    for (int d = 0; d < 3; d++) {
        uint64_t count = grid->count[d];
        if (count == 1) continue;
        // Once a dimension is not taken whole, those above it are one cell thick.
        uint64_t first = index % count, cells = taken ? 1 : smaller(left / layer, count - first);
        if (!taken && cells < count) taken = cells * layer;
        index /= count;
        layer *= count;
        box.begin[d] += first * grid->cell[d];
        if (first + cells < count) box.end[d] = box.begin[d] + cells * grid->cell[d];
    }
    *begin += taken ? taken : layer;
    return box;
}
