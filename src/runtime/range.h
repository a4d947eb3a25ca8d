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

// Sets what the sizes and offsets show, and clears the rest.
void range_facts(const Launch *launch, VariantKey *facts);

// Part 0 has the whole groups. Bit d of a part's number stands for the smaller groups at the end of dimension d.
enum { RANGE_PARTS = 8 };

// Sets the local size of a part, and its work-items. False if it has none.
bool range_part(Launch *launch, unsigned part, WorkBox *items);

// A box in cells of equal size, but for the last ones, numbered with dimension 0 running fastest.
typedef struct {
    WorkBox items;
    uint64_t cell[3], count[3];
} Grid;

// Cells are whole groups and whole tiles where that leaves enough of them for `unit_count` threads.
Grid grid_over(const WorkBox *items, const Launch *launch, const CodeInfo *code, unsigned unit_count);

// Whether other code may run the same cells.
bool grid_suits(const Grid *grid, const Launch *launch, const CodeInfo *code);

// The largest box that starts at cell `*begin` and has none from `end` on. Moves `*begin` past it.
WorkBox grid_take_box(const Grid *grid, uint64_t *begin, uint64_t end);
