#include "api/extensions.h"

#include "util/bytes.h"

cl_int answer_names(Query query, NameList list) {
    Bytes names = {0};
    for (size_t i = 0; i < list.count; i++) bytes_printf(&names, i ? " %s" : "%s", list.items[i].name);
    cl_int status = names.failed ? OUT_OF_MEMORY() : answer_string(query, names.data ? names.data : "");
    bytes_free(&names);
    return status;
}

cl_int answer_versions(Query query, NameList list) {
    return answer_bytes(query, list.items, list.count * sizeof *list.items);
}
