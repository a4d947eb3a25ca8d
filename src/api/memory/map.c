// A map gives an address in the host's copy of the object, and its command makes that copy valid.
// Overlapping maps for writing do no harm here, and programs rely on other runtimes allowing them.
#include "api/memory/transfer.h"
#include "core/memory/image_format.h"
#include "core/queue/migration.h"

static cl_int enqueue_use(cl_command_queue queue, cl_command_type type, cl_mem memory, MemoryUse use,
                          Ordering ordering) {
    Migration migration = {&memory, 1, use};
    Command command = migration_command(type, &migration);
    return enqueue(queue, &command, &ordering);
}

// Without any flag, the application may do either.
static unsigned use_flags(cl_map_flags flags) {
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return USE_ON_HOST | USE_WRITES;
    return USE_ON_HOST | USE_READS | (flags == CL_MAP_READ ? 0 : USE_WRITES);
}

static cl_int enqueue_map(cl_command_queue queue, cl_command_type type, BoxPlace place, const size_t extent[3],
                          cl_map_flags flags, Ordering ordering) {
    cl_int status =
        FIRST_ERROR(check_map_flags(flags), check_host_access(place.owner, flags & CL_MAP_READ,
                                                              flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)));
    if (status) return status;
    MemoryUse use = box_use(&place, extent, use_flags(flags));
    // The unmap claims what was written once more, in case a kernel has used the object on a device meanwhile.
    MemoryUse at_unmap =
        use.flags & USE_WRITES ? box_use(&place, extent, USE_ON_HOST | USE_WRITES) : (MemoryUse){.start = use.start};
    if (!memory_add_mapping(place.owner, at_unmap)) return OUT_OF_MEMORY();
    if ((status = enqueue_use(queue, type, place.owner, use, ordering)))
        memory_remove_mapping(place.owner, use.start, &use);
    return status;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, WAITS, cl_int *errcode_ret) {
    cl_int status =
        FIRST_ERROR(CHECK_HOST_QUEUE(queue), check_buffer(queue->context, buffer), check_range(buffer, offset, size));
    if (!status && !size) status = FAIL(CL_INVALID_VALUE, "the size is 0");
    if (status) return api_result(NULL, status, errcode_ret);
    BoxPlace place = buffer_place(buffer, offset);
    return api_result(place.start,
                      enqueue_map(queue, CL_COMMAND_MAP_BUFFER, place, (size_t[]){size, 1, 1}, flags, ORDER(blocking)),
                      errcode_ret);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch, WAITS,
                        cl_int *errcode_ret) {
    BoxPlace place;
    size_t extent[3];
    cl_int status = FIRST_ERROR(CHECK_HOST_QUEUE(queue), check_image(queue->context, image),
                                locate_pixels(&place, extent, image, origin, region));
    if (!status && (!row_pitch || (!slice_pitch && has_slices(image->type))))
        status = FAIL(CL_INVALID_VALUE, "there is nowhere to put a pitch");
    if (status) return api_result(NULL, status, errcode_ret);
    *row_pitch = image->image.row_pitch;
    if (slice_pitch) *slice_pitch = has_slices(image->type) ? image->image.slice_pitch : 0;
    return api_result(place.start, enqueue_map(queue, CL_COMMAND_MAP_IMAGE, place, extent, flags, ORDER(blocking)),
                      errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, WAITS) {
    cl_int status = FIRST_ERROR(CHECK_HOST_QUEUE(queue), check_memory(queue->context, memory));
    if (status) return status;
    if (is_pipe(memory)) return FAIL(CL_INVALID_MEM_OBJECT, "a pipe cannot be mapped");
    MemoryUse use;
    if (!memory_remove_mapping(memory, pointer, &use))
        return FAIL(CL_INVALID_VALUE, "%p is not a mapping of this object", pointer);
    if ((status = enqueue_use(queue, CL_COMMAND_UNMAP_MEM_OBJECT, memory, use, ORDER(false))))
        memory_add_mapping(memory, use);
    return status;
}
