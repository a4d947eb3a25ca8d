#include "tools/layer/record/selection.h"

#include "os/os.h"
#include "tools/common/files.h"
#include "tools/record/ledger.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define SKIPPED_LATER "skipped further launches (see --count and --shapes)"
#define SKIPPED_FOR_ROOM "skipped, because the files would exceed --max-total"

static const char *folder, *ledger_folder;
static json_t *settings;
// This process's: by kernel, its "launches" and what the ledger last had of its "shapes"; and the notes made.
static json_t *kernels, *notes;

bool start_selection(const char *output, const char *shared) {
    Ledger ledger;
    folder = strdup(output), ledger_folder = strdup(shared);
    if (!folder || !ledger_folder || !ledger_open(&ledger, ledger_folder)) return false;
    settings = json_incref(json_object_get(ledger.contents, "settings"));
    ledger_close(&ledger);
    kernels = json_object(), notes = json_object();
    return true;
}

bool wants_kernel_named(const char *name) {
    const json_t *patterns = json_object_get(settings, "kernels");
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (os_name_matches(name, json_string_value(json_array_get(patterns, i)))) return true;
    return !json_array_size(patterns);
}

uint64_t memory_limit(void) { return integer_of(settings, "max_memory"); }

// Returns false if it was there already.
static bool add_note(json_t *all, const char *text, const char *kernel) {
    json_t *set = member_object(all, text);
    return !json_object_get(set, kernel) && !json_object_set_new(set, kernel, json_true());
}

void note(const char *kernel, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lock_state();
    bool is_new = add_note(notes, text, kernel);
    unlock_state();
    Ledger ledger;
    if (!is_new || !ledger_open(&ledger, ledger_folder)) return;
    add_note(member_object(ledger.contents, "notes"), text, kernel);
    ledger_close(&ledger);
}

// Returns the number as it was.
static json_int_t increase(json_t *object, const char *key, json_int_t amount) {
    json_int_t old = integer_of(object, key);
    json_object_set_new(object, key, json_integer(old + amount));
    return old;
}

static bool has_room(const json_t *shapes, const char *shape) {
    return json_object_get(shapes, shape) ? integer_of(shapes, shape) < integer_of(settings, "count")
                                          : (json_int_t)json_object_size(shapes) < integer_of(settings, "shapes");
}

bool may_claim(const Slot *slot) {
    lock_state();
    json_t *kernel = member_object(kernels, slot->id);
    bool is_early = increase(kernel, "launches", 1) < integer_of(settings, "skip");
    bool is_late = !has_room(json_object_get(kernel, "shapes"), slot->shape);
    unlock_state();
    if (is_early) note(slot->kernel, "skipped the first launches (see --skip)");
    if (is_late && !is_early) note(slot->kernel, SKIPPED_LATER);
    return !is_early && !is_late;
}

static json_t *shapes_in(const Ledger *ledger, const Slot *slot) {
    return member_object(member_object(ledger->contents, "kernels"), slot->id);
}

static void close_remembering(Ledger *ledger, const Slot *slot) {
    json_t *shapes = json_deep_copy(shapes_in(ledger, slot));
    ledger_close(ledger);
    lock_state();
    json_object_set_new(member_object(kernels, slot->id), "shapes", shapes);
    unlock_state();
}

static void name_file(Slot *slot, json_int_t number) {
    int length = snprintf(slot->file, sizeof slot->file, "%04lld-%.80s", number, slot->kernel);
    for (char *c = strchr(slot->file, '-') + 1; *c; c++)
        if ((unsigned char)*c > 127 || !isalnum(*c)) *c = '_';
    snprintf(slot->file + length, sizeof slot->file - length, RECORDING_SUFFIX);
}

bool claim(Slot *slot) {
    Ledger ledger;
    if (!ledger_open(&ledger, ledger_folder)) return false;
    bool is_granted = has_room(shapes_in(&ledger, slot), slot->shape);
    if (is_granted) {
        increase(shapes_in(&ledger, slot), slot->shape, 1);
        name_file(slot, increase(ledger.contents, "next", 1));
        member_object(member_object(ledger.contents, "files"), slot->file);
    }
    close_remembering(&ledger, slot);
    if (!is_granted) note(slot->kernel, SKIPPED_LATER);
    return is_granted;
}

void give_back(const Slot *slot) {
    Ledger ledger;
    if (!ledger_open(&ledger, ledger_folder)) return;
    json_t *shapes = shapes_in(&ledger, slot);
    if (increase(shapes, slot->shape, -1) == 1) json_object_del(shapes, slot->shape);
    json_object_del(json_object_get(ledger.contents, "files"), slot->file);
    close_remembering(&ledger, slot);
}

// Enters the file's size, and returns whether it fits. One that does not, or has no size, is struck out.
static bool account(const Slot *slot, size_t size, bool is_finished) {
    Ledger ledger;
    if (!ledger_open(&ledger, ledger_folder)) return false;
    json_t *files = member_object(ledger.contents, "files"), *file;
    json_object_set_new(files, slot->file, json_pack("{sI sb}", "bytes", (json_int_t)size, "finished", is_finished));
    json_int_t total = 0;
    const char *name;
    json_object_foreach(files, name, file) total += integer_of(file, "bytes");
    bool fits = size && total <= integer_of(settings, "max_total");
    if (!fits) json_object_del(files, slot->file);
    ledger_close(&ledger);
    return fits;
}

bool save(const Slot *slot, const RecordingWriter *writer, const json_t *manifest) {
    char path[OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, slot->file);
    size_t size = recording_write(writer, manifest, path);
    if (!size) note(slot->kernel, "skipped, because the file cannot be written (%s)", strerror(errno));
    if (account(slot, size, json_is_true(json_object_get(manifest, "finished")))) return true;
    if (size) note(slot->kernel, SKIPPED_FOR_ROOM);
    remove(path);
    return false;
}
