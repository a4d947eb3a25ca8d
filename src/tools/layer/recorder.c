#include "tools/layer/recorder.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Journal *journal;
static pid_t process;
static _Thread_local pid_t thread;

static void note_process(void) { process = getpid(), thread = gettid(); }

bool recorder_open(const char *path) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    journal = mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    note_process();
    return journal != MAP_FAILED && !madvise(journal, sizeof *journal, MADV_DONTDUMP) &&
           !pthread_atfork(NULL, NULL, note_process);
}

Record *recorder_add(const void *object, const char *text, size_t size) {
    uint64_t offset = atomic_fetch_add(&journal->used, record_bytes(size));
    if (offset + record_bytes(size) > sizeof journal->records) return NULL;
    if (!thread) thread = gettid();
    Record *record = (Record *)(journal->records + offset);
    record->text_size = size;
    record->process = process;
    record->thread = thread;
    record->object = (uintptr_t)object;
    if (text) memcpy(record->text, text, size);
    return record;
}
