#include "core/queue/command.h"

#include "core/errors.h"
#include "core/memory/shared_memory.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

void command_keep_in(Command *kept, const Command *command, void *room) {
    *kept = *command;
    kept->data = room;
    if (command->ops && command->ops->keep)
        command->ops->keep(room, command->data);
    else if (command->size)
        memcpy(room, command->data, command->size);
}

void command_let_go(const Command *kept) {
    if (kept->ops && kept->ops->drop) kept->ops->drop(kept->data);
}

cl_int command_keep(Command *kept, const Command *command) {
    void *room = aligned_alloc(COMMAND_ALIGNMENT, ROUND_UP(MAX(command->size, 1), COMMAND_ALIGNMENT));
    if (!room) return OUT_OF_MEMORY();
    command_keep_in(kept, command, room);
    return CL_SUCCESS;
}

void command_drop(Command *kept) {
    command_let_go(kept);
    free(kept->data);
}

bool command_may_use(const Command *kept, const SharedAllocation *allocation) {
    if (kept->indirect_types & shared_type_bit(allocation->type)) return true;
    return kept->ops && kept->ops->names && kept->ops->names(kept->data, allocation);
}
