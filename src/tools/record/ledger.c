#include "tools/record/ledger.h"

#include "os/file.h"
#include "tools/common/files.h"

#include <limits.h>
#include <string.h>

// The lock is another file, because the ledger is replaced whole: a kernel may crash the process at any moment.
#define LEDGER_NAME "%s/ledger"
#define LOCK_NAME "%s/ledger.lock"

void ledger_create(const char *folder, json_t *settings) {
    const char *text = json_dumps(json_pack("{so si}", "settings", settings, "next", 1), 0);
    write_file(TEXT(LEDGER_NAME, folder), (Span){text, strlen(text)});
    write_file(TEXT(LOCK_NAME, folder), (Span){"", 0});
}

bool ledger_open(Ledger *ledger, const char *folder) {
    char path[OS_PATH_BYTES];
    snprintf(path, sizeof path, LOCK_NAME, folder);
    *ledger = (Ledger){.folder = folder, .lock = os_lock_file(path)};
    if (ledger->lock < 0) return false;
    Bytes text = {0};
    snprintf(path, sizeof path, LEDGER_NAME, folder);
    if (os_read_file(path, &text)) ledger->contents = json_loadb(text.data, text.size, 0, NULL);
    bytes_free(&text);
    if (!ledger->contents) os_unlock_file(ledger->lock);
    return ledger->contents;
}

static int append_text(const char *text, size_t size, void *out) {
    bytes_append(out, text, size);
    return 0;
}

void ledger_close(Ledger *ledger) {
    char path[OS_PATH_BYTES];
    Bytes text = {0};
    snprintf(path, sizeof path, LEDGER_NAME, ledger->folder);
    if (!json_dump_callback(ledger->contents, append_text, &text, JSON_COMPACT) && !text.failed)
        replace_private_file(path, (Span[]){bytes_span(&text)}, 1);
    bytes_free(&text);
    json_decref(ledger->contents);
    os_unlock_file(ledger->lock);
}

json_t *member_object(json_t *parent, const char *key) {
    if (!json_object_get(parent, key)) json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}
