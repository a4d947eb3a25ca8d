// A command claims its bytes as it starts. That is enough, since OpenCL lets no command on another device use them
// until it has ended. Bytes go from one discrete device to another by way of the host.
#include "core/memory/residency.h"

#include "core/errors.h"
#include "os/lock.h"
#include "util/bytes.h"

#include <stdlib.h>
#include <string.h>

enum { HOST = 0 };

// It begins where the one before ends.
typedef struct {
    size_t end;
    uint64_t valid; // bit i is about `copies[i]`
} Segment;

struct Residency {
    cl_context context;
    size_t size;
    OsLock lock;    // for the rest; it is held while bytes move, so that they move once
    Bytes segments; // neighbours have different masks
    char *copies[]; // the host's, and then those of the context's discrete devices
};

static uint64_t bit_of(unsigned copy) { return UINT64_C(1) << copy; }

static Segment *segments_of(const Residency *residency) { return (Segment *)residency->segments.data; }

static size_t segment_count(const Residency *residency) { return residency->segments.size / sizeof(Segment); }

static cl_device_id owner_of(const Residency *residency, unsigned copy) {
    return context_discrete_device(residency->context, copy - 1);
}

static unsigned copy_for(const MemoryUse *use, cl_device_id device) {
    if (!use->residency || (use->flags & USE_ON_HOST) || !is_discrete(device)) return HOST;
    unsigned copy = 1;
    while (owner_of(use->residency, copy) != device) copy++;
    return copy;
}

static size_t offset_of(const MemoryUse *use) { return use->start - use->residency->copies[HOST]; }

Residency *residency_new(cl_context context, char *host_copy, size_t size, bool is_blank) {
    Residency *residency = calloc(1, sizeof *residency + (1 + context->discrete_count) * sizeof(char *));
    if (!residency) return NULL;
    residency->context = context;
    residency->size = size;
    residency->copies[HOST] = host_copy;
    bytes_append(&residency->segments, &(Segment){size, is_blank ? 0 : bit_of(HOST)}, sizeof(Segment));
    if (!residency->segments.failed) return residency;
    residency_free(residency);
    return NULL;
}

void residency_free(Residency *residency) {
    for (unsigned copy = 1; copy <= residency->context->discrete_count; copy++) {
        cl_device_id device = owner_of(residency, copy);
        if (residency->copies[copy]) device->ops->free(device, residency->copies[copy], residency->size);
    }
    bytes_free(&residency->segments);
    free(residency);
}

cl_int residency_reserve(const MemoryUse *use, cl_device_id device) {
    Residency *residency = use->residency;
    unsigned copy = copy_for(use, device);
    if (copy == HOST || (use->flags & USE_ANYWHERE)) return CL_SUCCESS;
    os_lock(&residency->lock);
    if (!residency->copies[copy]) residency->copies[copy] = device->ops->allocate(device, residency->size);
    bool exists = residency->copies[copy];
    os_unlock(&residency->lock);
    if (exists) return CL_SUCCESS;
    return FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no room for another %zu bytes", residency->size);
}

// A copy never changes its address once it is reserved, so this needs no lock.
static char *address_in(const MemoryUse *use, unsigned copy) {
    return copy == HOST ? use->start : use->residency->copies[copy] + offset_of(use);
}

char *residency_address(const MemoryUse *use, cl_device_id device) { return address_in(use, copy_for(use, device)); }

// ---- The callers of the following hold the lock. ----

static size_t begin_of(const Residency *residency, size_t index) {
    return index ? segments_of(residency)[index - 1].end : 0;
}

// Makes a segment begin at `offset`, and gives its index. False if memory is short.
static bool split_at(Residency *residency, size_t offset, size_t *index) {
    size_t low = 0, count = segment_count(residency);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (segments_of(residency)[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    if (begin_of(residency, low) == offset) return true;
    residency->segments.failed = false;
    if (!bytes_extend(&residency->segments, sizeof(Segment))) return false;
    Segment *segment = segments_of(residency) + low;
    memmove(segment + 1, segment, (count - low) * sizeof *segment);
    segment->end = offset;
    ++*index;
    return true;
}

// Joins equal neighbours among the segments from `first` up to `end`, and the one on each side of them.
static void join_segments(Residency *residency, size_t first, size_t end) {
    Segment *segments = segments_of(residency);
    size_t count = segment_count(residency), kept = first ? first - 1 : 0, next = kept + 1;
    for (; next <= end && next < count; next++) {
        kept += segments[next].valid != segments[kept].valid;
        segments[kept] = segments[next];
    }
    memmove(segments + kept + 1, segments + next, (count - next) * sizeof *segments);
    residency->segments.size -= (next - kept - 1) * sizeof *segments;
}

static cl_int make_valid(Residency *residency, size_t index, unsigned copy) {
    Segment *segment = segments_of(residency) + index;
    size_t begin = begin_of(residency, index), size = segment->end - begin;
    char *host = residency->copies[HOST] + begin;
    if (segment->valid & bit_of(copy)) return CL_SUCCESS;
    if (segment->valid && !(segment->valid & bit_of(HOST))) {
        unsigned source = __builtin_ctzll(segment->valid);
        cl_device_id device = owner_of(residency, source);
        cl_int status = device->ops->download(device, host, residency->copies[source] + begin, size);
        if (status) return status;
        segment->valid |= bit_of(HOST);
    }
    if (segment->valid && copy != HOST) {
        cl_device_id device = owner_of(residency, copy);
        cl_int status = device->ops->upload(device, residency->copies[copy] + begin, host, size);
        if (status) return status;
    }
    segment->valid |= bit_of(copy);
    return CL_SUCCESS;
}

// Bytes that only the device has must stay there, since work that it has started may still be writing them.
static bool prefers_device(const Residency *residency, size_t first, size_t end, unsigned copy) {
    bool has_all = true;
    for (size_t i = first; i < end; i++) {
        uint64_t valid = segments_of(residency)[i].valid;
        if ((valid & bit_of(copy)) && !(valid & bit_of(HOST))) return true;
        has_all &= (valid & bit_of(copy)) != 0;
    }
    return has_all;
}

static cl_int claim(const MemoryUse *use, unsigned *copy) {
    Residency *residency = use->residency;
    size_t first, end;
    if (!split_at(residency, offset_of(use), &first) || !split_at(residency, offset_of(use) + use->size, &end))
        return OUT_OF_MEMORY();
    if ((use->flags & USE_ANYWHERE) && !prefers_device(residency, first, end, *copy)) *copy = HOST;
    cl_int status = CL_SUCCESS;
    for (size_t i = first; i < end && !status; i++) {
        if (use->flags & USE_READS) status = make_valid(residency, i, *copy);
        if (!status && (use->flags & USE_WRITES)) segments_of(residency)[i].valid = bit_of(*copy);
    }
    join_segments(residency, first, end);
    return status;
}

cl_int residency_locate(const MemoryUse *use, cl_device_id device, char **address) {
    *address = use->start;
    if (!use->residency || !use->size) return CL_SUCCESS;
    unsigned copy = copy_for(use, device);
    os_lock(&use->residency->lock);
    cl_int status = claim(use, &copy);
    if (!status) *address = address_in(use, copy);
    os_unlock(&use->residency->lock);
    return status;
}

cl_int residency_acquire(const MemoryUse *use, cl_device_id device) {
    return residency_locate(use, device, &(char *){NULL});
}
