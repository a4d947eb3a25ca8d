#include "code/compiler_process.h"

#include "os/file.h"
#include "os/fork.h"
#include "os/library.h"
#include "os/lock.h"
#include "os/os.h"
#include "os/server.h"
#include "os/topology.h"
#include "util/log.h"

#include <string.h>

enum {
    MAX_PROCESSES = 16,
    MAX_IDLE_PROCESSES = 4,
    IDENTITY_BYTES = 4096, // the linker puts the build id straight after the headers
    // The compiler enforces its own, lower limit. This one is for a process that has been stopped.
    PATIENCE_SECONDS = 1800,
};

typedef enum { SLOT_EMPTY, SLOT_IDLE, SLOT_BUSY } SlotState;

typedef struct {
    SlotState state;
    Channel channel;
    bool is_current; // it runs the file that `identity` is of, not one that an upgrade has put there since
} ProcessSlot;

static ProcessSlot slots[MAX_PROCESSES];
static atomic_uint returns; // changes whenever a slot stops being busy
static char path[OS_PATH_BYTES];
static CacheKey identity;
static OsOnce found;

static void empty_slot(ProcessSlot *slot) {
    if (slot->state != SLOT_EMPTY) os_channel_close(&slot->channel);
    slot->state = SLOT_EMPTY;
}

// A copy of a channel in a forked child would keep the parent's compiler alive.
static void forget_processes(void) {
    for (ProcessSlot *slot = slots; slot < slots + MAX_PROCESSES; slot++) empty_slot(slot);
}

FORK_SAFE_LOCK(lock, forget_processes())

static CacheKey read_identity(void) {
    Bytes head = {0};
    CacheKey key = os_read_file_head(path, IDENTITY_BYTES, &head) ? cache_key(head.data, head.size) : (CacheKey){0};
    bytes_free(&head);
    return key;
}

static void find_compiler(void) {
    if (os_path_beside_library(COMPILER_NAME, path)) identity = read_identity();
}

CacheKey compiler_identity(void) {
    os_once(&found, find_compiler);
    return identity;
}

// One more than there are compute units, so that a build seldom waits for work in the background.
static ProcessSlot *free_slot(void) {
    unsigned units = os_unit_count(), limit = units < MAX_PROCESSES ? units + 1 : MAX_PROCESSES;
    ProcessSlot *empty = NULL;
    for (ProcessSlot *slot = slots; slot < slots + limit; slot++) {
        if (slot->state == SLOT_IDLE && !os_channel_is_open(&slot->channel)) empty_slot(slot);
        if (slot->state == SLOT_IDLE) return slot;
        if (slot->state == SLOT_EMPTY && !empty) empty = slot;
    }
    return empty;
}

static int start_process(ProcessSlot *slot) {
    CacheKey expected = compiler_identity();
    int error = os_start_server(path, COMPILER_SERVE_FLAG, &slot->channel);
    if (!error) log_note("started a compiler");
    CacheKey actual = read_identity();
    slot->is_current = (expected.words[0] | expected.words[1]) && !memcmp(&actual, &expected, sizeof actual);
    return error;
}

// A process starts under the lock, so that no fork can copy a channel that is not yet in its slot.
static ProcessSlot *take_process(bool *is_new, int *error) {
    ProcessSlot *slot;
    lock_take();
    while (!(slot = free_slot())) {
        unsigned seen = returns;
        lock_give();
        os_sleep_on(&returns, seen, OS_FOREVER);
        lock_take();
    }
    *is_new = slot->state == SLOT_EMPTY;
    *error = *is_new ? start_process(slot) : 0;
    if (!*error) slot->state = SLOT_BUSY;
    lock_give();
    return *error ? NULL : slot;
}

static void return_process(ProcessSlot *slot, bool is_usable) {
    unsigned idle = 0;
    lock_take();
    for (const ProcessSlot *other = slots; other < slots + MAX_PROCESSES; other++) idle += other->state == SLOT_IDLE;
    slot->state = SLOT_IDLE;
    if (!is_usable || idle >= MAX_IDLE_PROCESSES) empty_slot(slot);
    returns++;
    lock_give();
    os_wake_all(&returns);
}

static void give_up(Bytes *message, Reply *reply, const char *why, int error) {
    bytes_free(message);
    bytes_printf(message, "error: %s", why);
    if (error) bytes_printf(message, ": %s: %s", path, os_error_text(error));
    bytes_printf(message, "\n");
    *reply = (Reply){.status = REPLY_ABORTED, .log = bytes_span(message)};
}

// Returns NULL, or why there is no reply.
static const char *converse(const Channel *channel, Span request, Bytes *message, Reply *reply, bool *hung_up) {
    bytes_free(message);
    bool sent = message_send(channel->descriptor, request);
    if (sent && !os_channel_wait(channel, PATIENCE_SECONDS * UINT64_C(1000000000)))
        return "the compiler did not answer in time";
    if (!os_channel_is_open(channel) || !message_receive(channel->descriptor, message)) {
        *hung_up = !message->failed;
        return message->failed ? "out of memory" : "the compiler crashed or was killed";
    }
    if (reply_decode(bytes_span(message), reply)) return NULL;
    reply_free(reply);
    return "the compiler's answer cannot be read; it may belong to another release of Weft";
}

void compiler_exchange(Span request, Bytes *message, Reply *reply) {
    const char *failure = NULL;
    int error = 0;
    // A process that had served before may have died of something other than this request.
    for (int attempt = 0; attempt <= MAX_IDLE_PROCESSES; attempt++) {
        bool is_new, hung_up = false;
        ProcessSlot *slot = take_process(&is_new, &error);
        failure = slot ? converse(&slot->channel, request, message, reply, &hung_up) : "the compiler cannot be started";
        if (!failure) reply->uncacheable |= !slot->is_current;
        if (slot) return_process(slot, !failure && !reply->exiting);
        if (!hung_up || is_new) break;
    }
    if (failure) give_up(message, reply, failure, error);
}
