// A recording whose manifest has been checked, so that its numbers can be trusted as sizes and indices.
#pragma once

#include "tools/common/api.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/record/format.h"

typedef struct {
    cl_mem_object_type type;
    cl_image_format format;
    size_t extent[3], element_size, row_pitch;
    cl_mem_flags flags;
} ImageShape;

#define MEMORY_KINDS "buffer|host|shared|image"
typedef enum { MEMORY_BUFFER, MEMORY_HOST, MEMORY_SHARED, MEMORY_IMAGE } MemoryKind;

typedef struct {
    MemoryKind kind;
    size_t size;
    uint64_t address; // in the application, of host and shared memory
    cl_svm_mem_flags flags;
    ImageShape image;
    const char *before, *after; // the same, if the launch changed nothing or has no result
} Memory;

#define ARGUMENT_KINDS "value|size|sampler|queue|buffer|image|pointer"
typedef enum {
    ARGUMENT_VALUE,
    ARGUMENT_SIZE, // local memory, or a null pointer
    ARGUMENT_SAMPLER,
    ARGUMENT_QUEUE,
    ARGUMENT_BUFFER,
    ARGUMENT_IMAGE,
    ARGUMENT_POINTER,
} ArgumentKind;

typedef struct {
    ArgumentKind kind;
    const char *name, *type; // or NULL
    Span value;
    size_t size, offset, memory;
    ImageShape image;
    int normalized, addressing, filter;
} Argument;

typedef struct {
    Recording file;
    const char *kernel, *platform, *device, *driver;
    const json_t *program;
    cl_uint dimensions;
    size_t global[3], local[3], offset[3]; // `local` is zeros if the driver chooses
    LIST(Memory) memory;
    LIST(Argument) arguments;
    int is_finished, has_device_queue, has_variables;
} RecordedLaunch;

// Returns NULL, or what is wrong with the file. Either way, its `file` must be freed.
const char *read_launch(RecordedLaunch *launch, const char *path);

// The bytes of an argument or a specialisation constant.
Span value_of(const json_t *record);

static inline bool refers_to_memory(const Argument *argument) { return argument->kind >= ARGUMENT_BUFFER; }

static inline Span part_of(const RecordedLaunch *launch, const json_t *record, const char *key) {
    return recording_part(&launch->file, json_object_get(record, key));
}
