// Debuggers learn of code as "JIT Interface" in GDB's manual describes.
#include "devices/cpu/load/debug_entries.h"

#include "code/tool_builds.h"
#include "os/fork.h"

#include <stdlib.h>

struct DebugEntry {
    DebugEntry *next, *previous;
    char *file;
    uint64_t size;
};

enum { DEBUGGER_REGISTER = 1, DEBUGGER_UNREGISTER };

// NOLINTBEGIN(bugprone-reserved-identifier): debuggers look for these names
__attribute__((used)) struct {
    uint32_t version, action;
    DebugEntry *subject, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((used, noinline)) void __jit_debug_register_code(void) { __asm__ volatile("" ::: "memory"); }
// NOLINTEND(bugprone-reserved-identifier)

FORK_SAFE_LOCK(lock, )

static void notify_debugger(uint32_t action, DebugEntry *entry) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.subject = entry;
    __jit_debug_register_code();
}

DebugEntry *report_to_debugger(Bytes file) {
    const Profiler *profiler = active_profiler;
    if (profiler) profiler->code_loaded(bytes_span(&file));
    DebugEntry *entry = malloc(sizeof *entry);
    if (!entry) {
        bytes_free(&file);
        return NULL;
    }
    lock_take();
    *entry = (DebugEntry){.next = __jit_debug_descriptor.first, .file = file.data, .size = file.size};
    if (entry->next) entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    notify_debugger(DEBUGGER_REGISTER, entry);
    lock_give();
    return entry;
}

void withdraw_from_debugger(DebugEntry *entry) {
    if (!entry) return;
    lock_take();
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next) entry->next->previous = entry->previous;
    notify_debugger(DEBUGGER_UNREGISTER, entry);
    lock_give();
    free(entry->file);
    free(entry);
}
