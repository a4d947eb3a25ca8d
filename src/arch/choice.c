#include "arch/arch.h"
#include "util/bytes.h"
#include "util/log.h"
#include "util/numbers.h"
#include "util/text.h"

#include <stdlib.h>

static void refuse_name(const char *name, InstructionSets sets) {
    Bytes known = {0};
    for (unsigned i = 0; i < sets.count; i++)
        bytes_printf(&known, "%s%s", !i ? "" : i + 1 < sets.count ? ", " : " or ", sets.items[i].name);
    if (!known.failed) log_warning("WEFT_CPU is \"%s\", not %s, so it is ignored", name, known.data);
    bytes_free(&known);
}

const InstructionSet *arch_chosen_instruction_set(void) {
    InstructionSets sets = arch_instruction_sets();
    if (!sets.usable_count) return NULL;
    const char *name = getenv("WEFT_CPU");
    unsigned best = sets.usable_count - 1;
    if (!name || !*name) return &sets.items[best];
    for (unsigned i = 0; i < sets.count; i++)
        if (same_but_for_case(name, sets.items[i].name)) return &sets.items[MIN(i, best)];
    refuse_name(name, sets);
    return &sets.items[best];
}
