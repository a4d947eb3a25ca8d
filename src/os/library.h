// Shared libraries.
#pragma once

#include "os/os.h"

// The absolute path of a file in the folder of this library.
bool os_path_beside_library(const char *name, char path[OS_PATH_BYTES]);
