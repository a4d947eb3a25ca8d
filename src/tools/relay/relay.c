// A libOpenCL.so.1 that passes each call through the layer and on to a loader which has no layers itself, such as
// the one in NVIDIA's CUDA toolkit.
#include "os/library.h"
#include "tools/common/api.h"
#include "tools/common/layer_settings.h"

#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>

static cl_icd_dispatch loader;
static const cl_icd_dispatch *first;

static void *open_named_by(const char *variable) {
    const char *path = getenv(variable);
    void *library = path ? os_open_library(path, false) : NULL;
    if (library) return library;
    fprintf(stderr, "weft: cannot open the library that %s names: %s\n", variable,
            path ? os_library_error() : "it is not set");
    exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void connect_layer(void) {
    void *library = open_named_by(RELAY_LOADER_VARIABLE);
#define FORWARD(Result, name, ...) loader.name = (__typeof__(loader.name))os_find_symbol(library, #name);
#include "api_forwards.inc"
#undef FORWARD
    pfn_clInitLayer start = os_find_symbol(open_named_by(RELAY_LAYER_VARIABLE), "clInitLayer");
    cl_uint count = sizeof loader / sizeof(void *);
    if (start(count, &loader, &count, &first) != CL_SUCCESS) first = &loader;
}

#define FORWARD(Result, name, parameters, arguments)                                                                   \
    __attribute__((visibility("default"))) Result name parameters { return first->name arguments; }
#include "api_forwards.inc"
