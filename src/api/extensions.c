#include "api/extensions.h"

#include "abi/language.h"

// X(name, major, minor, patch)
#define EXTENSIONS(X)                                                                                                  \
    X(cl_khr_icd, 2, 0, 1)                                                                                             \
    X(cl_khr_command_buffer, 0, 9, 8)                                                                                  \
    X(cl_khr_create_command_queue, 1, 0, 0)                                                                            \
    X(cl_khr_device_uuid, 1, 0, 0)                                                                                     \
    X(cl_khr_expect_assume, 1, 0, 0)                                                                                   \
    X(cl_khr_extended_versioning, 1, 0, 0)                                                                             \
    X(cl_khr_il_program, 1, 0, 0)                                                                                      \
    X(cl_khr_spirv_linkonce_odr, 1, 0, 0)                                                                              \
    X(cl_khr_spirv_no_integer_wrap_decoration, 1, 0, 0)                                                                \
    X(cl_khr_spirv_queries, 1, 0, 0)                                                                                   \
    X(cl_khr_suggested_local_work_size, 1, 0, 0)                                                                       \
    X(cl_ext_device_fission, 1, 0, 0)                                                                                  \
    X(cl_intel_spirv_subgroups, 1, 0, 0)                                                                               \
    X(cl_intel_unified_shared_memory, 1, 1, 0)                                                                         \
    LANGUAGE_EXTENSIONS(X)

#define SPACE_AND_NAME(name, ...) " " #name
#define NAME_AND_VERSION(name, major, minor, patch) {CL_MAKE_VERSION(major, minor, patch), #name},

cl_int answer_extension_names(Query query) { return answer_string(query, &EXTENSIONS(SPACE_AND_NAME)[1]); }

cl_int answer_extension_versions(Query query) {
    static const cl_name_version versions[] = {EXTENSIONS(NAME_AND_VERSION)};
    return answer_bytes(query, versions, sizeof versions);
}
