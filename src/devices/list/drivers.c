#include "devices/cpu/cpu.h"

const DeviceDriver *const drivers[] = {&cpu_driver, NULL};
