#include "devices/cpu/cpu.h"

const Driver *const drivers[] = {&cpu_driver, NULL};
