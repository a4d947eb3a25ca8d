// What the tests of memory objects share.
#pragma once

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define XYZ(x, y, z) ((const size_t[]){x, y, z})
#define NO_EVENTS 0, NULL, NULL

// Calls a function whose last parameter is `errcode_ret`, and checks that it gives a result just when it succeeds.
#define CREATE(expected, function, ...)                                                                                \
    __extension__({                                                                                                    \
        cl_int creation_status = 1;                                                                                    \
        __auto_type created = function(__VA_ARGS__, &creation_status);                                                 \
        check_status(creation_status, expected, #function, __FILE__, __LINE__);                                        \
        assert_int_equal(created != NULL, creation_status == CL_SUCCESS);                                              \
        created;                                                                                                       \
    })

// A seeded number below `limit`.
size_t random_below(size_t limit);
// Seeded bytes on the heap.
unsigned char *random_bytes(size_t size);

cl_context new_context(void);
cl_mem new_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size, cl_int expected);
cl_mem new_flat_image(cl_mem_flags flags, cl_image_format format, size_t width, size_t height);

// Waits for the queue, and brings the memory of a CL_MEM_USE_HOST_PTR object up to date. On the CPU that takes no
// command.
void update_host(cl_mem memory);

void assert_buffer_holds(cl_mem buffer, const void *expected, size_t size);
// Checks the type of an event's command, waits for it and releases it.
void assert_ends_as(cl_event event, cl_command_type type);

// Holds back what is enqueued on the test's queue until `open_gate`, which then waits for all of it.
cl_event close_gate(void);
void open_gate(cl_event gate);
