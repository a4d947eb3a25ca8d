#include "os/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *os_open_library(const char *name, bool is_lazy) { return dlopen(name, is_lazy ? RTLD_LAZY : RTLD_NOW); }

const char *os_library_error(void) { return dlerror(); }

void *os_find_symbol(void *library, const char *name) { return dlsym(library, name); }

const char *os_library_holding(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : NULL;
}

static char library_folder[OS_PATH_BYTES];

// At load time, because the name may be relative to a directory that the host later leaves.
__attribute__((constructor)) static void find_library(void) {
    const char *file = os_library_holding(library_folder);
    if (!file || !realpath(file, library_folder)) library_folder[0] = 0;
    char *slash = strrchr(library_folder, '/');
    if (slash) slash[1] = 0;
}

bool os_path_beside_library(const char *name, char path[OS_PATH_BYTES]) {
    return library_folder[0] && snprintf(path, OS_PATH_BYTES, "%s%s", library_folder, name) < OS_PATH_BYTES;
}
