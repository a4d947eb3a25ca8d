// The OpenCL objects of one replay. They last until its process ends.
#pragma once

#include "tools/common/loader.h"
#include "tools/replay/launch.h"

#include <setjmp.h>

typedef struct {
    cl_mem whole; // the buffer or image, or NULL for shared memory that no buffer uses
    char *host;   // of host and shared memory
    char *before; // with its pointers moved to where this process has that memory
    bool changes;
} Placed;

typedef struct {
    const RecordedLaunch *launch;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue, device_queue;
    cl_program program;
    cl_kernel kernel;
    Placed *memory;
    cl_mem *objects; // of each argument
    const char *error;
    jmp_buf stopped;
} Stage;

#define STOP(stage, ...) ((stage)->error = TEXT(__VA_ARGS__), longjmp((stage)->stopped, 1))

static inline void require(Stage *stage, const char *what, cl_int status) {
    if (status) STOP(stage, "%s gave %s", what, error_name(status));
}

// An old loader may lack a function.
#define FUNCTION_OF(stage, name) (*(cl.name ? &cl.name : (STOP(stage, "the loader has no " #name), &cl.name)))
#define CALL(stage, name, ...) require(stage, #name, FUNCTION_OF(stage, name)(__VA_ARGS__))
#define CREATE(stage, name, ...)                                                                                       \
    ({                                                                                                                 \
        cl_int created_status;                                                                                         \
        __auto_type created = FUNCTION_OF(stage, name)(__VA_ARGS__, &created_status);                                  \
        require(stage, #name, created_status);                                                                         \
        created;                                                                                                       \
    })

// program.c
// Writes a program's sources, binaries, options and included files.
void write_program(const RecordedLaunch *launch, const json_t *program, const char *folder);
// `folder` is absolute, and is where write_program put it.
void build_program(Stage *stage, const char *folder);

// memory.c
void place_memory(Stage *stage);
void set_arguments(Stage *stage);
void restore_memory(Stage *stage, size_t index);
// Pointers come out as the application would have seen them.
void fetch_memory(Stage *stage, size_t index, char *out);
