// The checks of `weft doctor`. No driver is ever loaded into its own process.
#pragma once

#include "tools/common/loader.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors"

typedef enum { FINE, WARNING, ERROR } Severity;

// A platform that a driver offers when it is loaded alone.
typedef struct {
    const char *name, *entry, *variable; // `entry` registers it, and `variable`, if set, names that
} Offer;

typedef struct {
    const char *loader;
    double timeout_seconds;
    bool prints; // each finding, as it is made
    json_t *findings;
    unsigned errors;
    LIST(Offer) offers;
    bool driver_stops; // one crashes or hangs
} Doctor;

// `fix` is a shell command, or NULL.
void report(Doctor *doctor, Severity severity, const char *check, const char *message, const char *fix);
// The command that installs a Debian package.
const char *install_command(const char *package);
// `command` with the rights to change `path`.
const char *as_owner_of(const char *path, const char *command);

// What a function returned in a child process, or how that ended.
typedef struct {
    json_t *answer;
    const char *mishap; // such as "crashes (Segmentation fault)"
} Outcome;

typedef json_t *Probe(const void *argument);
Outcome run_isolated(const Doctor *doctor, Probe *probe, const void *argument);

void check_drivers(Doctor *doctor);
void check_development_files(Doctor *doctor);
// `type` is one of DEVICE_TYPES, or NULL.
void check_devices(Doctor *doctor, const char *type);

static inline const char *text_of(const json_t *record, const char *key) {
    return json_string_value(json_object_get(record, key));
}
