// What can be learnt of a SPIR-V module without compiling it, and what the reader accepts.
// Modules may have either byte order and any alignment.
#pragma once

#include "util/bytes.h"

#include <stdint.h>

// Versions 1.0 to 1.SPIRV_MAX_MINOR_VERSION are supported.
enum { SPIRV_MAX_MINOR_VERSION = 4, SPIRV_HEADER_WORDS = 5 };

// The value given to a specialisation constant: its `size` bytes are the low ones of `value`. A boolean has size 1.
typedef struct {
    uint32_t id, size;
    uint64_t value;
} SpecConstant;

bool spirv_has_magic(const void *module, size_t size);

// The word at `index`, in the host's byte order. The module has the magic number and is long enough.
uint32_t spirv_word(const void *module, size_t index);

// Checks the header, and that whole instructions fill the rest. If not, says why in `log`.
bool spirv_check(const void *module, size_t size, Bytes *log);

// Appends a SpecConstant with no value to `constants` for each one that a checked module declares.
void spirv_list_spec_constants(const void *module, size_t size, Bytes *constants);

// The answers to the device's CL_DEVICE_SPIRV_ queries.
extern const char *const spirv_instruction_sets[], *const spirv_extensions[];
extern const uint32_t spirv_capabilities[];
extern const size_t spirv_instruction_set_count, spirv_extension_count, spirv_capability_count;
