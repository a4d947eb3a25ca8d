// The formats are those of perf's tools/perf/Documentation/jit*.txt and of "JIT Interface" in GDB's manual.
#include "runtime/code_report.h"

#include "runtime/fork_lock.h"
#include "runtime/os.h"
#include "util/file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint32_t magic, version, size, machine, padding, process;
    uint64_t time, flags;
} DumpHeader;

typedef struct {
    uint32_t kind, size;
    uint64_t time;
    uint32_t process, thread;
    uint64_t address, code_address, code_size, index;
} DumpLoad;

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

_Atomic(const Profiler *) active_profiler;

void clSetProfilerWEFT(const Profiler *profiler) { active_profiler = profiler; }

// The folder is everybody's, so a file that someone else laid there is refused.
static int open_perf_file(const char *prefix, const char *suffix, bool *is_new) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/tmp/%s-%d.%s", prefix, getpid(), suffix);
    int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (file < 0) return -1;
    if (fstat(file, &status) || status.st_uid != geteuid()) {
        close(file);
        return -1;
    }
    *is_new = !status.st_size;
    return file;
}

static void add_dump_record(Bytes *out, bool is_first, const char *name, const void *code, size_t size) {
    static uint64_t index;
    uint64_t now = os_now_ns();
    DumpHeader header = {0x4A695444, 1, sizeof header, EM_X86_64, 0, getpid(), now, 0};
    DumpLoad load = {.size = sizeof load + strlen(name) + 1 + size,
                     .time = now,
                     .process = getpid(),
                     .thread = gettid(),
                     .address = (uintptr_t)code,
                     .code_address = (uintptr_t)code,
                     .code_size = size,
                     .index = index++};
    if (is_first) bytes_append(out, &header, sizeof header);
    bytes_append(out, &load, sizeof load);
    bytes_append(out, name, strlen(name) + 1);
    bytes_append(out, code, size);
}

void report_to_perf(const char *name, const void *code, size_t size) {
    const char *format = secure_getenv("WEFT_PERF");
    bool is_dump = format && !strcmp(format, "jitdump"), is_new = false;
    if (!is_dump && !(format && !strcmp(format, "map"))) return;
    Bytes record = {0};
    lock_take();
    int file = is_dump ? open_perf_file("jit", "dump", &is_new) : open_perf_file("perf", "map", &is_new);
    if (is_dump) {
        add_dump_record(&record, is_new, name, code, size);
    } else {
        bytes_printf(&record, "%zx %zx %s\n", (size_t)code, size, name);
    }
    // perf learns of a dump by seeing it mapped as code.
    if (file >= 0 && !record.failed && file_write_all(file, record.data, record.size) && is_dump && is_new)
        (void)!mmap(NULL, OS_PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    if (file >= 0) close(file);
    lock_give();
    bytes_free(&record);
}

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
