// How each of the application's programs was made.
#pragma once

#include "tools/layer/record/known.h"
#include "tools/record/format.h"

void watch_programs(cl_icd_dispatch *table);
cl_program create_program_with_il_khr(cl_context context, const void *il, size_t size, cl_int *status);

// A new reference to a description that never changes, or NULL. It has the form of the manifest's "program", with a
// "hash" added, and with raw bytes in place of the numbers of parts.
json_t *describe_program(cl_program program, cl_device_id device);
// Returns the form for the manifest.
json_t *store_program(RecordingWriter *writer, const json_t *description);
// The operand of an #include that could not be followed, or NULL.
const char *unresolved_include(const json_t *description);
