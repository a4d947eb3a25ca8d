// Gives a kernel its recorded memory and arguments, aliased and aligned as the application had them.
#include "tools/replay/stage.h"

#include <string.h>

enum { PAGE_BYTES = 4096 };

static const size_t origin[3];

// Any aligned word that holds an address in shared memory, or just past it, counts as a pointer.
static void move_pointers(const Stage *stage, char *data, size_t size, bool to_here) {
    const RecordedLaunch *launch = stage->launch;
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word, nearest = UINT64_MAX, moved;
        memcpy(&word, data + at, sizeof word);
        for (uint32_t i = 0; i < launch->memory.count; i++) {
            const Memory *memory = &launch->memory.items[i];
            uint64_t here = (uintptr_t)stage->memory[i].host, offset = word - (to_here ? memory->address : here);
            if (memory->kind != MEMORY_SHARED || offset > memory->size || offset > nearest) continue;
            nearest = offset;
            moved = (to_here ? here : memory->address) + offset;
        }
        if (nearest != UINT64_MAX) memcpy(data + at, &moved, sizeof moved);
    }
}

static cl_mem create_image(Stage *stage, const ImageShape *shape, cl_mem parent, bool is_in_buffer) {
    bool is_row_array = shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc description = {
        .image_type = shape->type,
        .image_width = shape->extent[0],
        .image_height = is_row_array ? 1 : shape->extent[1],
        .image_depth = shape->type == CL_MEM_OBJECT_IMAGE3D ? shape->extent[2] : 1,
        .image_array_size = shape->type == CL_MEM_OBJECT_IMAGE3D ? 1 : shape->extent[is_row_array ? 1 : 2],
        .image_row_pitch = is_in_buffer && shape->type == CL_MEM_OBJECT_IMAGE2D ? shape->row_pitch : 0,
        .buffer = parent};
    return CREATE(stage, clCreateImage, stage->context, shape->flags, &shape->format, &description, NULL);
}

static char *allocate_shared(Stage *stage, const Memory *memory) {
    cl_device_svm_capabilities offered = 0;
    cl.clGetDeviceInfo(stage->device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL);
    if (!offered) STOP(stage, "it uses shared memory, which this device lacks");
    cl_svm_mem_flags possible = (offered & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0) |
                                (offered & CL_DEVICE_SVM_ATOMICS ? CL_MEM_SVM_ATOMICS : 0);
    char *base =
        FUNCTION_OF(stage, clSVMAlloc)(stage->context, CL_MEM_READ_WRITE | (memory->flags & possible), memory->size, 0);
    if (!base) STOP(stage, "clSVMAlloc cannot give %s", size_text((double)memory->size));
    return base;
}

static cl_mem buffer_over(Stage *stage, char *host, size_t size) {
    return CREATE(stage, clCreateBuffer, stage->context, CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0), size,
                  host);
}

void place_memory(Stage *stage) {
    const RecordedLaunch *launch = stage->launch;
    stage->memory = NEW(&tool_arena, Placed, launch->memory.count);
    for (uint32_t i = 0; i < launch->memory.count; i++) {
        const Memory *memory = &launch->memory.items[i];
        Placed *placed = &stage->memory[i];
        if (memory->kind == MEMORY_HOST) {
            char *room = arena_alloc(&tool_arena, memory->size + PAGE_BYTES);
            placed->host = room + (memory->address - (uintptr_t)room) % PAGE_BYTES;
        }
        if (memory->kind == MEMORY_SHARED)
            placed->host = allocate_shared(stage, memory);
        else if (memory->kind == MEMORY_IMAGE)
            placed->whole = create_image(stage, &memory->image, NULL, false);
        else
            placed->whole = buffer_over(stage, placed->host, memory->size);
    }
    for (uint32_t i = 0; i < launch->memory.count; i++) {
        const Memory *memory = &launch->memory.items[i];
        if (memory->kind != MEMORY_SHARED) continue;
        stage->memory[i].before = arena_copy(&tool_arena, memory->before, memory->size);
        move_pointers(stage, stage->memory[i].before, memory->size, true);
    }
}

// The application may have laid several buffers over one host array, at offsets that no sub-buffer can have.
static cl_mem buffer_of(Stage *stage, const Argument *argument) {
    Placed *placed = &stage->memory[argument->memory];
    size_t whole_size = stage->launch->memory.items[argument->memory].size;
    if (!placed->whole) placed->whole = buffer_over(stage, placed->host, whole_size);
    if (argument->size == whole_size) return placed->whole;
    cl_int status;
    cl_mem part = cl.clCreateSubBuffer(placed->whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &(cl_buffer_region){argument->offset, argument->size}, &status);
    if (status == CL_MISALIGNED_SUB_BUFFER_OFFSET && placed->host)
        return buffer_over(stage, placed->host + argument->offset, argument->size);
    require(stage, "clCreateSubBuffer", status);
    return part;
}

static cl_mem object_of(Stage *stage, const Argument *argument) {
    const Memory *memory = &stage->launch->memory.items[argument->memory];
    if (argument->kind == ARGUMENT_BUFFER) return buffer_of(stage, argument);
    if (memory->kind != MEMORY_IMAGE) return create_image(stage, &argument->image, buffer_of(stage, argument), true);
    cl_mem whole = stage->memory[argument->memory].whole;
    bool is_same = argument->image.format.image_channel_order == memory->image.format.image_channel_order;
    return is_same ? whole : create_image(stage, &argument->image, whole, false);
}

static cl_int set_argument(Stage *stage, cl_uint index) {
    const Argument *argument = &stage->launch->arguments.items[index];
    switch (argument->kind) {
    case ARGUMENT_VALUE: {
        char *value = arena_copy(&tool_arena, argument->value.data, argument->value.size);
        move_pointers(stage, value, argument->value.size, true);
        return cl.clSetKernelArg(stage->kernel, index, argument->value.size, value);
    }
    case ARGUMENT_SIZE: return cl.clSetKernelArg(stage->kernel, index, argument->size, NULL);
    case ARGUMENT_SAMPLER: {
        cl_sampler *sampler = NEW(&tool_arena, cl_sampler, 1);
        *sampler = CREATE(stage, clCreateSampler, stage->context, argument->normalized, argument->addressing,
                          argument->filter);
        return cl.clSetKernelArg(stage->kernel, index, sizeof *sampler, sampler);
    }
    case ARGUMENT_QUEUE:
        return cl.clSetKernelArg(stage->kernel, index, sizeof stage->device_queue, &stage->device_queue);
    case ARGUMENT_POINTER:
        return cl.clSetKernelArgSVMPointer(stage->kernel, index,
                                           stage->memory[argument->memory].host + argument->offset);
    default:
        stage->objects[index] = object_of(stage, argument);
        return cl.clSetKernelArg(stage->kernel, index, sizeof(cl_mem), &stage->objects[index]);
    }
}

void set_arguments(Stage *stage) {
    const RecordedLaunch *launch = stage->launch;
    stage->objects = NEW(&tool_arena, cl_mem, launch->arguments.count);
    for (cl_uint i = 0; i < launch->arguments.count; i++)
        require(stage, TEXT("setting argument %u", i), set_argument(stage, i));
    LIST(void *) shared = {0};
    for (uint32_t i = 0; i < launch->memory.count; i++)
        if (launch->memory.items[i].kind == MEMORY_SHARED) PUSH(&tool_arena, shared, stage->memory[i].host);
    if (shared.count)
        CALL(stage, clSetKernelExecInfo, stage->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, shared.count * sizeof(void *),
             shared.items);
}

void restore_memory(Stage *stage, size_t index) {
    const Memory *memory = &stage->launch->memory.items[index];
    const Placed *placed = &stage->memory[index];
    if (memory->kind == MEMORY_SHARED)
        CALL(stage, clEnqueueSVMMemcpy, stage->queue, CL_TRUE, placed->host, placed->before, memory->size, 0, NULL,
             NULL);
    else if (memory->kind == MEMORY_IMAGE)
        CALL(stage, clEnqueueWriteImage, stage->queue, placed->whole, CL_TRUE, origin, memory->image.extent, 0, 0,
             memory->before, 0, NULL, NULL);
    else
        CALL(stage, clEnqueueWriteBuffer, stage->queue, placed->whole, CL_TRUE, 0, memory->size, memory->before, 0,
             NULL, NULL);
}

void fetch_memory(Stage *stage, size_t index, char *out) {
    const Memory *memory = &stage->launch->memory.items[index];
    const Placed *placed = &stage->memory[index];
    if (memory->kind == MEMORY_SHARED) {
        CALL(stage, clEnqueueSVMMemcpy, stage->queue, CL_TRUE, out, placed->host, memory->size, 0, NULL, NULL);
        move_pointers(stage, out, memory->size, false);
    } else if (memory->kind == MEMORY_IMAGE) {
        CALL(stage, clEnqueueReadImage, stage->queue, placed->whole, CL_TRUE, origin, memory->image.extent, 0, 0, out,
             0, NULL, NULL);
    } else {
        CALL(stage, clEnqueueReadBuffer, stage->queue, placed->whole, CL_TRUE, 0, memory->size, out, 0, NULL, NULL);
    }
}
