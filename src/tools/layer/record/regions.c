#include "tools/layer/record/regions.h"

#include "tools/record/format.h"

#include <stdlib.h>
#include <string.h>

#define MEMORY_INFO(Type, object, name) QUERY(Type, clGetMemObjectInfo, object, name)
#define IMAGE_INFO(Type, image, name) QUERY(Type, clGetImageInfo, image, name)

static bool is_buffer(cl_mem object) {
    return MEMORY_INFO(cl_mem_object_type, object, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
}

static cl_mem parent_of(cl_mem object) {
    cl_mem parent = MEMORY_INFO(cl_mem, object, CL_MEM_ASSOCIATED_MEMOBJECT);
    return parent || is_buffer(object) ? parent : IMAGE_INFO(cl_mem, object, CL_IMAGE_BUFFER);
}

// As clEnqueueReadImage takes it, with the layers of an array as its last dimension.
static void find_extent(cl_mem image, size_t extent[3]) {
    static const cl_image_info names[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE};
    unsigned count = 0;
    for (unsigned i = 0; i < COUNT_OF(names) && count < 3; i++)
        if ((extent[count] = IMAGE_INFO(size_t, image, names[i]))) count++;
    while (count < 3) extent[count++] = 1;
}

static json_t *describe_image(cl_mem image, bool is_in_buffer) {
    size_t extent[3];
    find_extent(image, extent);
    cl_image_format format = IMAGE_INFO(cl_image_format, image, CL_IMAGE_FORMAT);
    size_t element = IMAGE_INFO(size_t, image, CL_IMAGE_ELEMENT_SIZE);
    cl_mem_flags access = MEMORY_INFO(cl_mem_flags, image, CL_MEM_FLAGS) & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    return json_pack("{si si si s[III] sI sI sI}", "type", MEMORY_INFO(cl_mem_object_type, image, CL_MEM_TYPE), "order",
                     format.image_channel_order, "channel_type", format.image_channel_data_type, "extent",
                     (json_int_t)extent[0], (json_int_t)extent[1], (json_int_t)extent[2], "element_size",
                     (json_int_t)element, "row_pitch",
                     (json_int_t)(is_in_buffer ? IMAGE_INFO(size_t, image, CL_IMAGE_ROW_PITCH) : element * extent[0]),
                     "flags", (json_int_t)access);
}

// An image that is made from another object is read through that.
static View view_of(cl_mem object) {
    while (!is_buffer(object) && parent_of(object)) object = parent_of(object);
    if (!is_buffer(object)) {
        size_t extent[3];
        find_extent(object, extent);
        size_t size = IMAGE_INFO(size_t, object, CL_IMAGE_ELEMENT_SIZE) * extent[0] * extent[1] * extent[2];
        return (View){.space = object, .size = size, .object = object};
    }
    View view = {.space = parent_of(object) ? parent_of(object) : object,
                 .start = MEMORY_INFO(size_t, object, CL_MEM_OFFSET),
                 .size = MEMORY_INFO(size_t, object, CL_MEM_SIZE),
                 .object = object};
    if (MEMORY_INFO(cl_mem_flags, view.space, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) {
        view.start += (uintptr_t)MEMORY_INFO(void *, view.space, CL_MEM_HOST_PTR);
        view.space = NULL;
    }
    return view;
}

static const char *add_object(ReachedMemory *reach, json_t *argument) {
    cl_mem object = pointer_in(json_object_get(argument, "handle"));
    if (!is_known(object, KNOWN_MEMORY)) return "skipped, because an argument has been released";
    if (MEMORY_INFO(cl_mem_object_type, object, CL_MEM_TYPE) == CL_MEM_OBJECT_PIPE)
        return "skipped, because pipes cannot be read";
    View view = view_of(object);
    view.argument = argument;
    PUSH(&reach->arena, reach->views, view);
    json_object_del(argument, "handle");
    json_object_set_new(argument, "kind", json_string(is_buffer(object) ? "buffer" : "image"));
    if (!is_buffer(object)) json_object_set_new(argument, "image", describe_image(object, is_buffer(view.object)));
    return NULL;
}

// SYCL, for one, passes pointers within structs.
static void pin_within_value(ReachedMemory *reach, const json_t *argument) {
    Bytes value = {0};
    append_unhexed(&value, json_object_get(argument, "value"));
    for (size_t i = 0; i < value.size / sizeof(void *); i++) {
        void *pointer = ((void **)value.data)[i];
        if (pointer) pin_allocations(&reach->arena, &reach->pinned, reach->context, pointer);
    }
    bytes_free(&value);
}

static const char *add_argument(ReachedMemory *reach, json_t *argument) {
    const char *kind = text_of(argument, "kind");
    if (!kind) return "skipped, because an argument was not set, or not through the loader";
    if (!strcmp(kind, "object")) return add_object(reach, argument);
    if (!strcmp(kind, "value")) pin_within_value(reach, argument);
    if (strcmp(kind, "pointer") != 0) return NULL;
    void *pointer = pointer_in(json_object_get(argument, "address"));
    if (!pin_allocations(&reach->arena, &reach->pinned, reach->context, pointer))
        return "skipped, because an argument points to memory from the system, whose size is unknown";
    PUSH(&reach->arena, reach->views, (View){.start = (uintptr_t)pointer, .argument = argument});
    json_object_del(argument, "address");
    return NULL;
}

// Of two that start together the larger comes first, and a pointer, which has no size, last.
static int by_place(const void *first, const void *second) {
    const View *a = first, *b = second;
    if (a->space != b->space) return (uintptr_t)a->space < (uintptr_t)b->space ? -1 : 1;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

static json_t *describe_region(const View *first) {
    if (!first->space) return json_pack("{ss sI}", "kind", "host", "address", (json_int_t)first->start);
    if (is_buffer(first->object)) return json_pack("{ss}", "kind", "buffer");
    return json_pack("{ss so}", "kind", "image", "image", describe_image(first->object, false));
}

static void merge_views(ReachedMemory *reach) {
    if (reach->views.count) qsort(reach->views.items, reach->views.count, sizeof(View), by_place);
    MemoryRegion *region = NULL;
    for (uint32_t i = 0; i < reach->views.count; i++) {
        View *view = &reach->views.items[i];
        if (!region || view->space != view[-1].space || (view->size && view->start >= region->start + region->size)) {
            PUSH(&reach->arena, reach->regions, (MemoryRegion){view->start, 0});
            region = &reach->regions.items[reach->regions.count - 1];
            json_array_append_new(reach->memory, describe_region(view));
        }
        view->region = reach->regions.count - 1;
        uint64_t offset = view->start - region->start;
        if (offset + view->size > region->size) {
            reach->bytes += offset + view->size - region->size;
            region->size = offset + view->size;
        }
        json_t *memory = json_array_get(reach->memory, view->region);
        json_object_set_new(memory, "size", json_integer((json_int_t)region->size));
        if (view->allocation)
            json_object_update_new(
                memory, json_pack("{ss sI}", "kind", "shared", "flags", (json_int_t)view->allocation->flags));
        json_object_update_new(view->argument,
                               json_pack("{si sI}", "memory", view->region, "offset", (json_int_t)offset));
        if (view->size) json_object_set_new(view->argument, "size", json_integer((json_int_t)view->size));
    }
}

const char *find_reach(ReachedMemory *reach, json_t *arguments, const json_t *other_pointers) {
    size_t i;
    json_t *value;
    reach->memory = json_array();
    json_array_foreach(arguments, i, value) {
        const char *obstacle = add_argument(reach, value);
        if (obstacle) return obstacle;
    }
    json_array_foreach(other_pointers, i, value) {
        if (json_is_true(value) || pointer_in(value))
            pin_allocations(&reach->arena, &reach->pinned, reach->context, pointer_in(value));
    }
    for (i = 0; i < reach->pinned.count; i++) {
        const Allocation *allocation = reach->pinned.items[i];
        PUSH(&reach->arena, reach->views,
             (View){.start = (uintptr_t)allocation->base, .size = allocation->size, .allocation = allocation});
    }
    merge_views(reach);
    return NULL;
}

void free_reach(ReachedMemory *reach) {
    unpin_allocations(&reach->pinned);
    json_decref(reach->memory);
    arena_free(&reach->arena);
}

// The host may not read some objects, but the device may copy them.
static cl_int read_by_copy(ReachedMemory *reach, cl_command_queue queue, const View *view, char *to, Events waits,
                           cl_event *read) {
    static const size_t origin[3];
    cl_int status;
    cl_mem copy = next.clCreateBuffer(reach->context, CL_MEM_READ_WRITE, view->size, NULL, &status);
    if (status) return status;
    cl_event copied;
    if (is_buffer(view->object)) {
        status =
            next.clEnqueueCopyBuffer(queue, view->object, copy, 0, 0, view->size, waits.count, waits.items, &copied);
    } else {
        size_t extent[3];
        find_extent(view->object, extent);
        status = next.clEnqueueCopyImageToBuffer(queue, view->object, copy, origin, extent, 0, waits.count, waits.items,
                                                 &copied);
    }
    if (!status) {
        status = next.clEnqueueReadBuffer(queue, copy, CL_FALSE, 0, view->size, to, 1, &copied, read);
        next.clReleaseEvent(copied);
    }
    next.clReleaseMemObject(copy);
    return status;
}

static cl_int read_view(ReachedMemory *reach, cl_command_queue queue, const View *view, char *to, Events waits,
                        cl_event *read) {
    const Allocation *allocation = view->allocation;
    if (allocation) {
        clEnqueueMemcpyINTEL_fn copy =
            allocation->is_usm ? EXTENSION(reach->context, clEnqueueMemcpyINTEL) : next.clEnqueueSVMMemcpy;
        return copy(queue, CL_FALSE, to, allocation->base, view->size, waits.count, waits.items, read);
    }
    if (!is_buffer(view->object) ||
        MEMORY_INFO(cl_mem_flags, view->object, CL_MEM_FLAGS) & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))
        return read_by_copy(reach, queue, view, to, waits, read);
    return next.clEnqueueReadBuffer(queue, view->object, CL_FALSE, 0, view->size, to, waits.count, waits.items, read);
}

cl_int enqueue_reads(ReachedMemory *reach, cl_command_queue queue, char *const *contents, Events waits, Events *reads) {
    const View *last = NULL;
    for (uint32_t i = 0; i < reach->views.count; i++) {
        const View *view = &reach->views.items[i];
        if (last && last->region == view->region && view->start + view->size <= last->start + last->size) continue;
        cl_event read;
        char *to = contents[view->region] + (view->start - reach->regions.items[view->region].start);
        cl_int status = read_view(reach, queue, last = view, to, waits, &read);
        if (status) return status;
        PUSH(&reach->arena, *reads, read);
        waits = just(&reads->items[reads->count - 1]);
    }
    return CL_SUCCESS;
}
