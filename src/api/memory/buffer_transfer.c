// Reads, writes, copies and fills of buffers.
#include "api/memory/transfer.h"

#include <string.h>

static cl_int enqueue_host_copy(cl_command_queue queue, cl_command_type type, cl_mem buffer, size_t offset, size_t size,
                                const void *pointer, Ordering ordering) {
    bool writes = type == CL_COMMAND_WRITE_BUFFER;
    cl_int status =
        FIRST_ERROR(CHECK_HOST_QUEUE(queue), check_buffer(queue->context, buffer), check_range(buffer, offset, size),
                    check_host_pointer(pointer), check_host_access(buffer, !writes, writes));
    if (status) return status;
    Transfer plan = linear_copy((BoxPlace){.start = (char *)pointer}, buffer_place(buffer, offset), size);
    if (writes) reverse_copy(&plan);
    return enqueue_transfer(queue, type, &plan, ordering);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *to, WAITS) {
    return enqueue_host_copy(queue, CL_COMMAND_READ_BUFFER, buffer, offset, size, to, ORDER(blocking));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *from, WAITS) {
    return enqueue_host_copy(queue, CL_COMMAND_WRITE_BUFFER, buffer, offset, size, from, ORDER(blocking));
}

// Distinct objects on the same host memory are the application's affair.
static cl_int check_buffers_apart(const Transfer *plan) {
    cl_mem to = plan->to.owner, from = plan->from.owner;
    return (to->parent ?: to) == (from->parent ?: from) ? check_no_overlap(plan) : CL_SUCCESS;
}

cl_int plan_buffer_copy(Transfer *plan, cl_context context, cl_mem from, cl_mem to, size_t from_offset,
                        size_t to_offset, size_t size) {
    cl_int status = FIRST_ERROR(check_buffer(context, from), check_buffer(context, to),
                                check_range(from, from_offset, size), check_range(to, to_offset, size));
    if (status) return status;
    *plan = linear_copy(buffer_place(to, to_offset), buffer_place(from, from_offset), size);
    return check_buffers_apart(plan);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, WAITS) {
    Transfer plan;
    return FIRST_ERROR(CHECK_HOST_QUEUE(queue),
                       plan_buffer_copy(&plan, queue->context, from, to, from_offset, to_offset, size),
                       enqueue_transfer(queue, CL_COMMAND_COPY_BUFFER, &plan, ORDER(false)));
}

// Adds `count` times `pitch` to `sum`. False if that overflows.
static bool advance(size_t *sum, size_t count, size_t pitch) {
    size_t product;
    return !__builtin_mul_overflow(count, pitch, &product) && !__builtin_add_overflow(*sum, product, sum);
}

// `room` is the number of bytes at `base`.
static cl_int locate_box(BoxPlace *place, char *base, size_t room, Corner corner, const size_t *region) {
    if (!corner.origin || !region) return FAIL(CL_INVALID_VALUE, "an origin or the region is NULL");
    if (!region[0] || !region[1] || !region[2]) return FAIL(CL_INVALID_VALUE, "the region is empty");
    size_t row = corner.row_pitch ?: region[0], least_slice = 0;
    if (row < region[0]) return FAIL(CL_INVALID_VALUE, "the row pitch %zu is below the width %zu", row, region[0]);
    bool countable = advance(&least_slice, region[1], row);
    size_t slice = corner.slice_pitch ?: least_slice;
    if (slice < least_slice || slice % row)
        return FAIL(CL_INVALID_VALUE, "the slice pitch %zu is too small, or not a multiple of the row pitch", slice);

    size_t first = corner.origin[0];
    countable = countable && advance(&first, corner.origin[1], row) && advance(&first, corner.origin[2], slice);
    size_t end = first;
    countable = countable && advance(&end, region[0], 1) && advance(&end, region[1] - 1, row) &&
                advance(&end, region[2] - 1, slice);
    if (!countable || end > room) return FAIL(CL_INVALID_VALUE, "the region is out of bounds");
    *place = (BoxPlace){.start = base + first, .row_pitch = row, .slice_pitch = slice};
    return CL_SUCCESS;
}

static cl_int locate_buffer_box(BoxPlace *place, cl_context context, cl_mem buffer, Corner corner,
                                const size_t *region) {
    cl_int status =
        FIRST_ERROR(check_buffer(context, buffer), locate_box(place, buffer->data, buffer->size, corner, region));
    place->owner = buffer;
    return status;
}

static cl_int enqueue_host_rect(cl_command_queue queue, cl_command_type type, cl_mem buffer, Corner corner,
                                const void *pointer, Corner host_corner, const size_t *region, Ordering ordering) {
    bool writes = type == CL_COMMAND_WRITE_BUFFER_RECT;
    Transfer plan = {0};
    cl_int status = FIRST_ERROR(
        CHECK_HOST_QUEUE(queue), locate_buffer_box(&plan.from, queue->context, buffer, corner, region),
        check_host_pointer(pointer), locate_box(&plan.to, (char *)pointer, PTRDIFF_MAX, host_corner, region),
        check_host_access(buffer, !writes, writes));
    if (status) return status;
    memcpy(plan.extent, region, sizeof plan.extent);
    if (writes) reverse_copy(&plan);
    return enqueue_transfer(queue, type, &plan, ordering);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *to, WAITS) {
    return enqueue_host_rect(queue, CL_COMMAND_READ_BUFFER_RECT, buffer, (Corner){origin, row_pitch, slice_pitch}, to,
                             (Corner){host_origin, host_row_pitch, host_slice_pitch}, region, ORDER(blocking));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *from, WAITS) {
    return enqueue_host_rect(queue, CL_COMMAND_WRITE_BUFFER_RECT, buffer, (Corner){origin, row_pitch, slice_pitch},
                             from, (Corner){host_origin, host_row_pitch, host_slice_pitch}, region, ORDER(blocking));
}

cl_int plan_rect_copy(Transfer *plan, cl_context context, cl_mem from, cl_mem to, Corner from_corner, Corner to_corner,
                      const size_t *region) {
    *plan = (Transfer){0};
    cl_int status = FIRST_ERROR(locate_buffer_box(&plan->from, context, from, from_corner, region),
                                locate_buffer_box(&plan->to, context, to, to_corner, region));
    if (status) return status;
    if (from == to && (plan->from.row_pitch != plan->to.row_pitch || plan->from.slice_pitch != plan->to.slice_pitch))
        return FAIL(CL_INVALID_VALUE, "a copy within one buffer needs equal pitches");
    memcpy(plan->extent, region, sizeof plan->extent);
    return check_buffers_apart(plan);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, WAITS) {
    Corner from_corner = {from_origin, from_row_pitch, from_slice_pitch},
           to_corner = {to_origin, to_row_pitch, to_slice_pitch};
    Transfer plan;
    return FIRST_ERROR(CHECK_HOST_QUEUE(queue),
                       plan_rect_copy(&plan, queue->context, from, to, from_corner, to_corner, region),
                       enqueue_transfer(queue, CL_COMMAND_COPY_BUFFER_RECT, &plan, ORDER(false)));
}

cl_int plan_fill(Transfer *plan, BoxPlace to, size_t position, const void *pattern, size_t pattern_size, size_t size) {
    if (!pattern) return FAIL(CL_INVALID_VALUE, "the pattern is NULL");
    if (!pattern_size || MAX_PATTERN_BYTES % pattern_size)
        return FAIL(CL_INVALID_VALUE, "the pattern has %zu bytes, not a power of two up to %d", pattern_size,
                    MAX_PATTERN_BYTES);
    if (position % pattern_size || size % pattern_size)
        return FAIL(CL_INVALID_VALUE, "the start or the size is not a multiple of the pattern's %zu bytes",
                    pattern_size);
    *plan = (Transfer){.to = to, .extent = {size, 1, 1}, .pattern_size = pattern_size};
    memcpy(plan->pattern, pattern, pattern_size);
    return CL_SUCCESS;
}

cl_int plan_buffer_fill(Transfer *plan, cl_context context, cl_mem to, const void *pattern, size_t pattern_size,
                        size_t offset, size_t size) {
    return FIRST_ERROR(check_buffer(context, to), check_range(to, offset, size),
                       plan_fill(plan, buffer_place(to, offset), offset, pattern, pattern_size, size));
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t pattern_size, size_t offset,
                           size_t size, WAITS) {
    Transfer plan;
    return FIRST_ERROR(CHECK_HOST_QUEUE(queue),
                       plan_buffer_fill(&plan, queue->context, to, pattern, pattern_size, offset, size),
                       enqueue_transfer(queue, CL_COMMAND_FILL_BUFFER, &plan, ORDER(false)));
}
