// A libOpenCL.so.1 that passes each call through the layer and on to a loader which has no layers itself, such as
// the one in NVIDIA's CUDA toolkit.
#include "tools/common/api.h"
#include "tools/layer/settings.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static cl_icd_dispatch loader;
static const cl_icd_dispatch *first;

static void *open_named_by(const char *variable) {
    const char *path = getenv(variable);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (library) return library;
    fprintf(stderr, "weft: cannot open the library that %s names: %s\n", variable, path ? dlerror() : "it is not set");
    exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void connect_layer(void) {
    void *library = open_named_by(RELAY_LOADER_VARIABLE);
#define FORWARD(Result, name, ...) loader.name = (__typeof__(loader.name))dlsym(library, #name);
#include "api_forwards.inc"
#undef FORWARD
    pfn_clInitLayer start = dlsym(open_named_by(RELAY_LAYER_VARIABLE), "clInitLayer");
    cl_uint count = sizeof loader / sizeof(void *);
    if (start(count, &loader, &count, &first) != CL_SUCCESS) first = &loader;
}

#define FORWARD(Result, name, parameters, arguments)                                                                   \
    __attribute__((visibility("default"))) Result name parameters { return first->name arguments; }
#include "api_forwards.inc"
