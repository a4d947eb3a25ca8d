#include "tools/layer/layer.h"
#include "os/file.h"
#include "tools/common/layer_settings.h"

#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

static cl_icd_dispatch table;

// Jansson's archive is built for programs, and names stdin as a library cannot. Only json_loadf reads it, for a
// message.
void *__wrap_stdin; // NOLINT(bugprone-reserved-identifier): the linker's name

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret) {
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char title[] = "Weft trace, profile and record";
    if (name != CL_LAYER_API_VERSION && name != CL_LAYER_NAME) return CL_INVALID_VALUE;
    size_t needed = name == CL_LAYER_NAME ? sizeof title : sizeof version;
    if (value && size < needed) return CL_INVALID_VALUE;
    if (value) memcpy(value, name == CL_LAYER_NAME ? (const void *)title : &version, needed);
    if (size_ret) *size_ret = needed;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_ret,
                          const cl_icd_dispatch **table_ret) {
    enum { OUR_COUNT = sizeof table / sizeof(void *) };
    if (!target || !count_ret || !table_ret) return CL_INVALID_VALUE;
    // A second loader in the process would have its calls sent on to the first one's drivers.
    if (table.clGetPlatformIDs) return CL_INVALID_OPERATION;
    *count_ret = count < OUR_COUNT ? count : OUR_COUNT;
    *table_ret = &table;
    memcpy(&table, target, *count_ret * sizeof(void *));

    const char *loaded = getenv(LAYER_LOADED_VARIABLE);
    if (loaded) os_append_to_file(loaded, (Span){0}, true);
    const char *journal = getenv(LAYER_PROFILE_VARIABLE), *settings = getenv(LAYER_TRACE_VARIABLE);
    if (journal) profile_install(&table, journal);
    const char *folder = getenv(LAYER_RECORD_VARIABLE), *ledger = getenv(LAYER_LEDGER_VARIABLE);
    if (folder && ledger) record_install(&table, folder, ledger);
    if (settings || (!journal && !folder)) trace_install(&table, settings ? settings : "");
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_ret,
                                        const cl_icd_dispatch **table_ret, const cl_properties *properties) {
    if (properties && *properties) return CL_INVALID_PROPERTY;
    return clInitLayer(count, target, count_ret, table_ret);
}
