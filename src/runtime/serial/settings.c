#include "os/file.h"
#include "os/os.h"
#include "runtime/serial/serial.h"

#include <stdlib.h>
#include <string.h>

static bool is_checking(void) {
    const char *value = os_setting(CHECK_VARIABLE);
    return value && !strcmp(value, "1");
}

uint32_t serial_mode(const ProgramBinary *binary) {
    if (is_checking()) return CHECK_ACCESSES;
    return binary->flags & BINARY_DEBUG && binary->flags & BINARY_UNOPTIMISED ? KEEP_SOURCE_FORM : 0;
}

// A debugger reads source from a file. `weft debug` has left links to those that it knows, under the names of copies.
static void name_source(Request *request, const char *folder, char name[OS_PATH_BYTES]) {
    Cache cache = {.limit = UINT64_MAX};
    char copy[OS_PATH_BYTES];
    if (folder ? !memccpy(cache.directory, folder, 0, sizeof cache.directory) : !cache_locate(&cache)) return;
    if (cache_write_source(&cache, request->input.data, request->input.size, copy))
        request->name = os_resolve_path(copy, name);
}

bool serial_tool_is_running(void) { return is_checking() || os_setting(DEBUG_VARIABLE); }

void serial_name_source(Request *request, bool for_tool, char name[OS_PATH_BYTES]) {
    const char *options = request->options ? request->options : "";
    bool is_source = request->kind != REQUEST_LINK && request->language == LANGUAGE_OPENCL_C;
    if (is_source && strstr(options, "-g") && strstr(options, "-cl-opt-disable") && !(for_tool && is_checking()))
        name_source(request, for_tool ? os_setting(DEBUG_VARIABLE) : NULL, name);
}
