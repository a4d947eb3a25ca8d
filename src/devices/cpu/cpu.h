// The host's processor as a device. It is a run of compute units, and uses the host's memory in place.
#pragma once

#include "devices/driver.h"

extern const DeviceCapabilities cpu_capabilities;
extern const DeviceDriver cpu_driver;
