// Kernels and their arguments.
#pragma once

#include "runtime/launch.h"
#include "runtime/program.h"

// What is known of the memory that an argument stands for.
typedef struct {
    uintptr_t address;
    uint64_t size;   // of the object, or of local memory; 0 for a null pointer, and UINT64_MAX if unknown
    uint64_t offset; // of the argument from `address`
    bool is_set;
    bool is_whole_buffer; // the argument is `address`
    bool is_fine_grained; // the host may change it while a kernel runs
} Binding;

struct _cl_kernel {
    Object object;
    cl_program program;
    const KernelInfo *info;
    KernelCode **codes; // for each device of the program; NULL where it is not built
    char *block;
    Binding *bindings;
    void **objects;       // not retained, as the specification demands
    uint64_t local_bytes; // of the arguments
    uint8_t
        indirect_types; // the kinds of allocation that it is declared to reach beyond its arguments, as in a Command
};

cl_int kernel_new(cl_program program, const char *name, cl_kernel *result);
cl_kernel kernel_clone(cl_kernel original);

// NULL if the kernel's program is not built for that device.
KernelCode *kernel_code_for(cl_kernel kernel, cl_device_id device);

// `value` is what the argument block is to hold, and `object` what launches must keep alive. Both may be NULL.
void kernel_set_argument(cl_kernel kernel, uint32_t index, const void *value, void *object, Binding binding);

// Adds what the arguments show to the facts of a launch.
void kernel_add_facts(cl_kernel kernel, KernelLaunch *launch);

// Writes the offset of a local argument into `block`, and moves `*end` past the argument.
void place_local_argument(char *block, const ArgInfo *arg, uint64_t size, uint64_t *end);
bool fits_local_memory(const KernelInfo *info, uint64_t argument_bytes);
