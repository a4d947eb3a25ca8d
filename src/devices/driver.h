// A driver is a folder beside this file, and an entry in list/drivers.c.
#pragma once

#include "core/device.h"

typedef struct {
    cl_device_type type; // of all its devices

    // NULL past the last device. Loaders ask for every type as they start, so this must not wake any hardware.
    cl_device_id (*device_at)(unsigned ordinal);
} DeviceDriver;

// It ends in NULL. The first is that of the host's processor.
extern const DeviceDriver *const drivers[];

// The default device. NULL if Weft cannot run on this processor, and then there are no others.
static inline cl_device_id host_device(void) { return drivers[0]->device_at(0); }
