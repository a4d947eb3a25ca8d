// The checks of `weft doctor`. No driver is ever loaded into its own process.
#pragma once

#include "tools/common/isolate.h"
#include "tools/common/loader.h"
#include "tools/common/text.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors"

typedef enum { FINE, WARNING, ERROR } Severity;

// A platform that a driver offers when it is loaded alone.
typedef struct {
    const char *name, *entry, *variable; // `entry` registers it, and `variable`, if set, names that
} Offer;

typedef struct {
    const char *loader;
    Isolation isolation;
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

void check_drivers(Doctor *doctor);
void check_development_files(Doctor *doctor);
// `type` is one of DEVICE_TYPES, or NULL.
void check_devices(Doctor *doctor, const char *type);
