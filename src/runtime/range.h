// The geometry of a launch: its groups, and the boxes that threads run.
#pragma once

#include "abi/host.h"
#include "abi/kernel_info.h"
#include "abi/launch.h"
#include "abi/variant.h"
#include "runtime/opencl.h"

// Checks a range and sets the sizes and offsets of `launch`. If the first local size is 0, it chooses them all.
cl_int range_resolve(const DeviceRange *range, const KernelInfo *kernel, unsigned unit_count, Launch *launch);

static inline uint64_t volume(const uint64_t size[3]) { return size[0] * size[1] * size[2]; }

// Sets what the sizes, the offsets and the device show, and clears the rest.
void range_facts(const Launch *launch, unsigned unit_count, VariantKey *facts);

// Part 0 has the whole groups. Bit d of a part's number stands for the smaller groups at the end of dimension d.
enum { RANGE_PARTS = 8 };

// Sets the local size of a part, and its work-items. False if it has none.
bool range_part(Launch *launch, unsigned part, WorkBox *items);

// A box in cells of equal size, but for the last ones, numbered with dimension 0 running fastest.
typedef struct {
    WorkBox items;
    uint64_t cell[3], count[3];
} Grid;

// Cells are tiles if the code merges groups. If not they are groups, as many as make whole tiles if that leaves enough
// cells for `unit_count` threads.
Grid grid_over(const WorkBox *items, const Launch *launch, const CodeInfo *code, unsigned unit_count);

// Moves whole layers, of at least `cells` in all, from the front of `grid` to the result. If there is `next_code`, it
// takes instead as many as let that code run the rest. Afterwards the grid may have no cells.
Grid grid_take_slab(Grid *grid, uint64_t cells, const Launch *launch, const CodeInfo *next_code);

// Whether the code may run a box that ends where the range's whole groups do.
bool box_suits(const WorkBox *items, const Launch *launch, const CodeInfo *code);

// The largest box that starts at cell `*begin` and has none from `end` on. Moves `*begin` past it.
WorkBox grid_take_box(const Grid *grid, uint64_t *begin, uint64_t end);
