// Decides, before the code is shaped for vectors, whether the kernel must or had better run one work-item at a time.
//
// Needs: `extent` and `waits_for_lanes` are known. Changes no code.
#include "compiler/ir/unit.h"

static bool runs_in_one_lane(const Unit *unit) {
    enum { MAX_WIDENED_PRIVATE_BYTES = 1 << 20 };
    if (unit->has_sub_groups) return false;
    if (unit->waits_for_lanes) return true;
    if (unit->key->lanes) return unit->key->lanes == 1;
    bool known = unit->extent[0] && unit->extent[1] && unit->extent[2];
    return (known && unit->extent[0] * unit->extent[1] * unit->extent[2] <= 2) ||
           unit->request->kernel->private_bytes > MAX_WIDENED_PRIVATE_BYTES;
}

bool decide_one_lane(Unit *unit) {
    unit->one_lane |= runs_in_one_lane(unit);
    unit->keeps_vectors |= unit->one_lane;
    return true;
}
