// Kernels and their arguments.
#pragma once

#include "core/program/launch.h"
#include "core/program/program.h"

// What is known of the memory that an argument stands for. The host's copy shows the overlaps and alignments of all.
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
    void **objects;         // not retained, as the specification demands
    uint64_t local_bytes;   // of the arguments
    uint8_t indirect_types; // as in a Command
};

cl_int kernel_new(cl_program program, const char *name, cl_kernel *result);
cl_kernel kernel_clone(cl_kernel original);

// NULL if the kernel's program is not built for that device.
KernelCode *kernel_code_for(cl_kernel kernel, cl_device_id device);

// Each suits some kinds of argument. A sampler is a value. An object gets its address on a device with each launch.
void kernel_set_value(cl_kernel kernel, uint32_t index, const void *value);
void kernel_set_local_size(cl_kernel kernel, uint32_t index, size_t size);
void kernel_set_memory(cl_kernel kernel, uint32_t index, cl_mem memory);
void kernel_set_pointer(cl_kernel kernel, uint32_t index, const void *pointer);
void kernel_set_queue(cl_kernel kernel, uint32_t index, cl_command_queue queue);

// Adds the kernel's arguments to a launch that has its device, code and range, and compiles a variant if need be.
cl_int kernel_complete_launch(cl_kernel kernel, KernelLaunch *launch, Command *command);

// Writes the offset of a local argument into `block`, and moves `*end` past the argument.
void place_local_argument(char *block, const ArgInfo *arg, uint64_t size, uint64_t *end);
bool fits_local_memory(cl_device_id device, const KernelInfo *info, uint64_t argument_bytes);
