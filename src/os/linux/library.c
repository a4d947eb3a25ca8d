#include "os/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char library_folder[OS_PATH_BYTES];

// At load time, because the name may be relative to a directory that the host later leaves.
__attribute__((constructor)) static void find_library(void) {
    Dl_info info;
    if (!dladdr(library_folder, &info) || !realpath(info.dli_fname, library_folder)) library_folder[0] = 0;
    char *slash = strrchr(library_folder, '/');
    if (slash) slash[1] = 0;
}

bool os_path_beside_library(const char *name, char path[OS_PATH_BYTES]) {
    return library_folder[0] && snprintf(path, OS_PATH_BYTES, "%s%s", library_folder, name) < OS_PATH_BYTES;
}
